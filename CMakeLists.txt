cmake_minimum_required(VERSION 3.22)
project(beamrig VERSION 0.2.0 LANGUAGES C DESCRIPTION "A hardware-in-the-loop mmWave testbed controller")

include(cmake/Flags.cmake)
include(cmake/Modules.cmake)

foreach(folder base formats config transport channel dsp nn calibration radio lidar_io twin
               methods hil results experiments cli)
  add_subdirectory(${folder})
endforeach()
include(cmake/Install.cmake)

option(BEAMRIG_TESTS "Build the tests" ON)
if(BEAMRIG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

option(BEAMRIG_BENCH "Build the benchmarks" OFF)
if(BEAMRIG_BENCH)
  add_subdirectory(bench)
endif()
