beamrig_tests(br_experiments)
target_compile_definitions(cli_test_helpers PRIVATE BEAMRIG_PROGRAM="$<TARGET_FILE:beamrig_cli>")
add_dependencies(cli_test_helpers beamrig_cli)
target_compile_definitions(cli.rigs PRIVATE TWIN_MODULE="$<TARGET_FILE:module_twin>")
