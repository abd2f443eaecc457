beamrig_tests(br_hil)
