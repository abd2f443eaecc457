beamrig_tests(br_hil br_twin)
target_link_libraries(hil.allocation PRIVATE test_allocations)
target_link_libraries(hil.model_file PRIVATE test_allocations)
