add_executable(bench_frame frame.c)
target_link_libraries(bench_frame PRIVATE beamrig_shared br_base)
