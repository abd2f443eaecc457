file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(beamrig_cli ${sources})
target_link_libraries(beamrig_cli PRIVATE beamrig_shared br_base)
set_target_properties(beamrig_cli PROPERTIES OUTPUT_NAME beamrig RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
