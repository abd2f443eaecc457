beamrig_module(hil USES base formats dsp nn calibration radio)
