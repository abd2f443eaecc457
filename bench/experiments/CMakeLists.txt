add_executable(bench_job job.c)
target_link_libraries(bench_job PRIVATE beamrig_shared br_base)
