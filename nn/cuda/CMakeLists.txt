# The CUDA back end, where there is an nvcc: br_nn_cuda to link, and the module that the program
# loads on demand.

# The kernels compile as one file, since CUDA's headers take longer than all of them together.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
list(TRANSFORM kernels REPLACE "(.+)" "#include \"\\1\"\n")
string(JOIN "" kernels ${kernels})
file(CONFIGURE OUTPUT kernels.cu CONTENT "${kernels}")

option(BEAMRIG_CUDA "Build the CUDA back end if nvcc is found" ON)
if(NOT BEAMRIG_CUDA OR BEAMRIG_SANITIZE OR SKBUILD)
  return()
endif()
find_package(CUDAToolkit 12 QUIET)
if(NOT TARGET CUDA::cublas OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "No CUDA toolkit with nvcc and cuBLAS: building without the CUDA back end")
  return()
endif()

set(BEAMRIG_CUDA_CODE "arch=compute_75,code=[sm_90,compute_75]" CACHE STRING
    "nvcc's -gencode: by default Hopper's code, and PTX for every GPU from Turing on")
set(flags -std=c++17 -O2 -lineinfo --extended-lambda -gencode ${BEAMRIG_CUDA_CODE}
          -Xcompiler=-fPIC,-fvisibility=hidden,-Wall -I${BEAMRIG_ROOT} -I${BEAMRIG_ROOT}/include)
if(BEAMRIG_WERROR)
  list(APPEND flags -Werror all-warnings)
endif()
# One command, where enabling CUDA as a language would double the time to configure.
add_custom_command(OUTPUT kernels.o DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu DEPFILE kernels.d
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${flags} -MD -MF kernels.d -c kernels.cu
          -o ${CMAKE_CURRENT_BINARY_DIR}/kernels.o
  VERBATIM)

add_library(br_nn_cuda STATIC backend.c passes.c queue.c ${CMAKE_CURRENT_BINARY_DIR}/kernels.o)
target_compile_definitions(br_nn_cuda INTERFACE BR_NN_CUDA)
target_link_libraries(br_nn_cuda PUBLIC br_nn PRIVATE CUDA::cublas CUDA::cudart_static stdc++)

if(NOT PROJECT_NAME STREQUAL beamrig_nn)
  include(GNUInstallDirs)
  add_library(module_cuda MODULE backend.c)
  target_link_libraries(module_cuda PRIVATE br_nn_cuda CUDA::toolkit)
  set_target_properties(module_cuda PROPERTIES PREFIX "" OUTPUT_NAME cuda
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/modules INSTALL_RPATH_USE_LINK_PATH ON)
  # Apart from the rest, so that the Debian package does not depend on CUDA.
  install(TARGETS module_cuda DESTINATION ${CMAKE_INSTALL_LIBDIR}/beamrig COMPONENT cuda EXCLUDE_FROM_ALL)
endif()
