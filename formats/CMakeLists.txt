beamrig_module(formats USES base PACKAGES yaml-0.1 jansson libzip matio hdf5 zlib libpng LIBRARIES csv)
