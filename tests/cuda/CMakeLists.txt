# nn/cuda's own source on a stand-in for CUDA. It needs no toolkit, and is not a GPU run.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
find_library(BOOST_CONTEXT boost_context REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS standin/*.cpp ${BEAMRIG_ROOT}/nn/cuda/*.c)
file(CONFIGURE OUTPUT kernels.cpp CONTENT "#include \"${PROJECT_BINARY_DIR}/nn/cuda/kernels.cu\"\n")
add_library(cuda_standin STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/kernels.cpp)
target_include_directories(cuda_standin SYSTEM PUBLIC standin)
target_compile_options(cuda_standin PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1 -Wall -Wno-unknown-pragmas>)
target_link_libraries(cuda_standin PUBLIC br_nn ${BOOST_CONTEXT})
set_target_properties(cuda_standin PROPERTIES CXX_VISIBILITY_PRESET hidden)

beamrig_tests(cuda_standin nn_test_helpers)
target_link_libraries(cuda.frame PRIVATE br_hil)
add_executable(cuda.faults faults.cpp)
target_link_libraries(cuda.faults PRIVATE cuda_standin)
add_test(NAME cuda.faults COMMAND cuda.faults)

# The same as the program's module, for tests/cli.
add_library(cuda_standin_module MODULE ${BEAMRIG_ROOT}/nn/cuda/backend.c)
target_link_libraries(cuda_standin_module PRIVATE cuda_standin)
