beamrig_tests(br_nn br_formats)
target_link_libraries(nn.trainer PRIVATE test_allocations)
add_subdirectory(bare)
