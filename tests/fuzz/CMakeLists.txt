# The driver compiles everywhere, so that it is linted; scripts/fuzz links it with libFuzzer.
add_library(fuzz_driver OBJECT driver.c devices.c)
if(BEAMRIG_SANITIZE MATCHES fuzzer)
  get_target_property(command_sources cli_objects SOURCES)
  add_executable(fuzz ${command_sources} ${PROJECT_SOURCE_DIR}/cli/main.c)
  target_compile_definitions(fuzz PRIVATE main=beamrig_main)
  target_compile_options(fuzz PRIVATE -Wno-missing-prototypes)
  target_link_libraries(fuzz PRIVATE fuzz_driver br_experiments)
  set(replaced cli_terminal_open br_stream_open_serial br_stream_discard br_sleep br_control_send
               br_control_receive)
  list(TRANSFORM replaced PREPEND LINKER:--wrap=)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer ${replaced})
endif()
