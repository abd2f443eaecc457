beamrig_module(twin USES base transport)
