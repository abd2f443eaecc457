beamrig_tests(br_nn br_formats)
