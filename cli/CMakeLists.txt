file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(beamrig_cli ${sources})
# Linked statically to the project's own code, so that the one file can be copied to another host.
target_link_libraries(beamrig_cli PRIVATE br_experiments)
target_link_options(beamrig_cli PRIVATE LINKER:--as-needed)
set_target_properties(beamrig_cli PROPERTIES OUTPUT_NAME beamrig RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
