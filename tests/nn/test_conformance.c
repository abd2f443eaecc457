/* The conformance checks on the CPU, in each of the ways in which it can run. */
#include "nn/cpu/cpu.h"
#include "tests/nn/conformance.h"
#include "tests/support/support.h"

static void every_kind_of_layer_has_a_case(void **state)
{
    (void)state;
    static br_graph graph;
    bool seen[BR_OPS] = {[BR_OP_SQUARED_ERROR] = true}; /* every case ends in one */
    for (size_t i = 0; i < layer_case_count; i++) {
        graph = (br_graph){0};
        layer_cases[i].build(&graph);
        for (size_t n = 0; n < graph.count; n++)
            seen[graph.nodes[n].op] = true;
    }
    for (br_op op = 0; op < BR_OPS; op++)
        if (!seen[op] || br_op_named(br_op_name(op)) != op)
            test_fail(__FILE__, __LINE__, "%s has no case, or shares its name", br_op_name(op));
}

static const br_tiles *tiles;

static br_status open_with_tiles(br_pool *pool, br_device **out, br_error *err)
{
    if (br_cpu_backend.open(pool, out, err))
        return err->status;
    ((br_cpu *)*out)->tiles = tiles;
    return BR_OK;
}

static void layers_conform_with_each_instruction_set(void **state)
{
    (void)state;
    br_backend backend = br_cpu_backend;
    backend.open = open_with_tiles;
    for (size_t i = 0; (tiles = br_tiles_available(i)); i++)
        assert_ok(conform_layers((br_compute){&backend, NULL}, err));
}

static void training_conforms(void **state)
{
    (void)state;
    br_pool *pool;
    assert_ok(br_pool_create(3, &pool, err));
    assert_ok(conform_training((br_compute){NULL, pool}, err));
    br_pool_destroy(pool);
}

/* As the trainer treats a GPU: members in lockstep, and all data copied in. */
static br_backend remote;

static br_status open_remote(br_pool *pool, br_device **out, br_error *err)
{
    if (br_cpu_backend.open(pool, out, err))
        return err->status;
    (*out)->table = &remote;
    return BR_OK;
}

static void a_back_end_off_the_host_conforms(void **state)
{
    (void)state;
    remote = br_cpu_backend;
    remote.open = open_remote;
    remote.on_host = false;
    remote.lockstep = 2;
    assert_ok(conform_training((br_compute){&remote, NULL}, err));
    assert_ok(conform_layers((br_compute){&remote, NULL}, err));
}

static void backward_with_a_fault(br_device *device, const br_program *program)
{
    br_cpu_backend.backward(device, program);
    program->gradients[0] += 0.01f;
}

static void one_wrong_gradient_is_found(void **state)
{
    (void)state;
    remote = br_cpu_backend;
    remote.backward = backward_with_a_fault;
    remote.open = open_remote;
    assert_fails(conform_layers((br_compute){&remote, NULL}, err), BR_DEVICE, "the slope along");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_layer_has_a_case),
        cmocka_unit_test(layers_conform_with_each_instruction_set),
        cmocka_unit_test(training_conforms),
        cmocka_unit_test(a_back_end_off_the_host_conforms),
        cmocka_unit_test(one_wrong_gradient_is_found),
    };
    return run_tests_in(tests);
}
