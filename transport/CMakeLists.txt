beamrig_module(transport USES base PACKAGES libserialport)
