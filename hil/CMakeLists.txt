beamrig_module(hil USES base dsp calibration radio)
