beamrig_module(channel USES formats)
