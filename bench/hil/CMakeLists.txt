# The linker hands these calls of the product to trial.c, which notes the twin's truth beside them.
add_library(bench_trial STATIC trial.c truth.c)
target_link_libraries(bench_trial PUBLIC br_experiments)
foreach(call br_lab_create br_loop_create br_loop_step br_method_step br_link_measure
             br_rng_add_noise)
  target_link_options(bench_trial INTERFACE LINKER:--wrap=${call},--undefined=__wrap_${call})
endforeach()

add_executable(bench_search search.c)
target_link_libraries(bench_search PRIVATE bench_trial)
add_executable(bench_effects effects.c)
target_link_libraries(bench_effects PRIVATE bench_trial)

add_test(NAME bench.search COMMAND bench_search 18 1)
set_tests_properties(bench.search PROPERTIES TIMEOUT 600)
