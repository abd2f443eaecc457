beamrig_tests(br_dsp)
