beamrig_tests(br_channel)
