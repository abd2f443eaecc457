add_executable(bench_nn speed.c workload.c)
target_link_libraries(bench_nn PRIVATE br_nn)

if(TARGET br_nn_cuda)
  add_executable(bench_nn_gpu gpu.c workload.c)
  target_link_libraries(bench_nn_gpu PRIVATE br_nn_cuda)
endif()
