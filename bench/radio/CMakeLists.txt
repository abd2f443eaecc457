add_executable(bench_tape tape.c)
target_link_libraries(bench_tape PRIVATE br_radio)
