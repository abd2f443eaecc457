cmake_minimum_required(VERSION 3.22)
project(beamrig VERSION 0.1.0 LANGUAGES C)

include(cmake/Flags.cmake)
include(cmake/Modules.cmake)

foreach(folder base formats transport channel dsp nn calibration radio lidar_io twin hil experiments cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

option(BEAMRIG_TESTS "Build the tests" ON)
if(BEAMRIG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

option(BEAMRIG_BENCH "Build the benchmarks" OFF)
if(BEAMRIG_BENCH)
  add_subdirectory(bench)
endif()
