beamrig_tests(br_hil br_twin)
target_link_libraries(hil.allocation PRIVATE test_allocations)
