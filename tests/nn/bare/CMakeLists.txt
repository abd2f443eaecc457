file(GLOB checks CONFIGURE_DEPENDS ../*.c)
list(FILTER checks EXCLUDE REGEX "/test_[^/]*$")
add_executable(nn_conformance conformance.c ${checks})
target_link_libraries(nn_conformance PRIVATE br_nn)
