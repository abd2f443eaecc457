beamrig_tests(br_formats)
