add_executable(bench_receiver receiver.c)
target_link_libraries(bench_receiver PRIVATE br_dsp)
