# Each folder here holds the benchmarks of the source folder of its name.
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

# What bench/run needs.
add_custom_target(bench DEPENDS beamrig_cli beamrig_shared bench_frame bench_job bench_lidar_decode bench_nn
                                bench_impulse bench_receiver bench_recording module_twin)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_library(avx2_only MODULE avx2_only.c)
  add_dependencies(bench avx2_only)
endif()
