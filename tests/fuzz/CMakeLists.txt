# The driver compiles everywhere, so that it is linted; scripts/fuzz links it with libFuzzer.
add_library(fuzz_driver OBJECT driver.c)
if(BEAMRIG_SANITIZE MATCHES fuzzer)
  get_target_property(command_sources beamrig_cli SOURCES)
  add_executable(fuzz ${command_sources})
  target_compile_definitions(fuzz PRIVATE main=beamrig_main)
  target_link_libraries(fuzz PRIVATE fuzz_driver br_experiments)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
