beamrig_tests(br_nn)
