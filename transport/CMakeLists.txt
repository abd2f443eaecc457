beamrig_module(transport USES base PACKAGES libserialport libftdi1 libzmq)
