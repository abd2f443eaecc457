beamrig_tests(br_base)
