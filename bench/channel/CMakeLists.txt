add_executable(bench_channel generate.c)
target_link_libraries(bench_channel PRIVATE br_channel)
