beamrig_module(hil USES base formats dsp calibration radio)
