beamrig_tests(br_radio br_formats)
