beamrig_tests(br_transport)
