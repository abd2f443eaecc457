beamrig_module(radio USES base)
