beamrig_module(formats USES base PACKAGES yaml-0.1 jansson libzip matio hdf5 liblzf libisal zlib libpng libprotobuf-c LIBRARIES csv)

# The ONNX messages are generated while configuring, so that the linter finds their header.
find_program(PROTOC_C protoc-c REQUIRED)
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/onnx/schema.proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
if(${schema} IS_NEWER_THAN ${generated}/schema.pb-c.c)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND ${PROTOC_C} --c_out=${generated} -I${CMAKE_CURRENT_SOURCE_DIR}/onnx ${schema}
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
target_sources(br_formats PRIVATE ${generated}/schema.pb-c.c)
target_include_directories(br_formats SYSTEM PRIVATE ${generated})
