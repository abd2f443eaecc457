beamrig_module(hil USES base formats channel dsp nn calibration radio lidar_io)
