beamrig_tests(br_hil br_twin)
