beamrig_module(formats USES base PACKAGES yaml-0.1 jansson libzip matio zlib libpng LIBRARIES csv)
