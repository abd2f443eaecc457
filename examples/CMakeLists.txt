# A project of your own that uses an installed beamrig.
cmake_minimum_required(VERSION 3.22)
project(closed_loop C)
find_package(beamrig REQUIRED)
add_executable(closed_loop closed_loop.c)
target_link_libraries(closed_loop PRIVATE beamrig::beamrig)
