add_executable(bench_methods speed.c)
target_link_libraries(bench_methods PRIVATE br_experiments)
