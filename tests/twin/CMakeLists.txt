beamrig_tests(br_twin)
