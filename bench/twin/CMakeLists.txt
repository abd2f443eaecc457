add_executable(bench_twin speed.c)
target_link_libraries(bench_twin PRIVATE br_twin)
