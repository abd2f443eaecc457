add_executable(bench_nn speed.c)
target_link_libraries(bench_nn PRIVATE br_nn)
