add_executable(nn_conformance conformance.c ../conform_layers.c ../conform_training.c
                              ../layer_cases.c ../reference.c)
target_link_libraries(nn_conformance PRIVATE br_nn)
