add_executable(bench_receiver receiver.c)
target_link_libraries(bench_receiver PRIVATE br_dsp)
add_executable(bench_impulse impulse.c)
target_link_libraries(bench_impulse PRIVATE br_dsp br_formats)
