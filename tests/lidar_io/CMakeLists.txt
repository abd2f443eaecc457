beamrig_tests(br_lidar_io)
