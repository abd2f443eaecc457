beamrig_tests(br_dsp br_formats)
