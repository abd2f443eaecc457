beamrig_tests(br_experiments)
target_compile_definitions(cli_test_helpers PRIVATE BEAMRIG_PROGRAM="$<TARGET_FILE:beamrig_cli>")
add_dependencies(cli_test_helpers beamrig_cli)
target_compile_definitions(cli.rigs PRIVATE TWIN_MODULE="$<TARGET_FILE:module_twin>")
target_link_libraries(cli.selector PRIVATE test_allocations)
target_compile_definitions(cli.compute PRIVATE STANDIN_MODULE="$<TARGET_FILE:cuda_standin_module>"
                                               LIBRARY="$<TARGET_SONAME_FILE:beamrig_shared>")
add_dependencies(cli.compute cuda_standin_module)
