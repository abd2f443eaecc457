#include "tests/support/support.h"

#include <semaphore.h>

#include "base/arena.h"
#include "base/backlog.h"
#include "base/pool.h"
#include "base/tensor.h"

static void arena_remembers_a_failure(void **state)
{
    (void)state;
    br_arena arena = {0};
    assert_int_equal((uintptr_t)BR_NEW(&arena, float, 3) % 64, 0);
    assert_ok(br_arena_check(&arena, err));
    assert_null(BR_NEW(&arena, double, SIZE_MAX / 2));
    assert_string_equal(br_arena_printf(&arena, "%d", 12), "12");
    assert_fails(br_arena_check(&arena, err), BR_MEMORY, "memory");
    br_arena_free(&arena);
}

static void count_visit(void *context, size_t item, size_t worker)
{
    ((int *)context)[item] += worker < 4;
}

static void pool_visits_each_item_once(void **state)
{
    (void)state;
    br_pool *pool = NULL;
    int visits[100] = {0};
    assert_ok(br_pool_create(4, &pool, err));
    for (int round = 0; round < 200; round++)
        br_pool_for(pool, BR_COUNT(visits), count_visit, visits);
    br_pool_destroy(pool);
    for (size_t i = 0; i < BR_COUNT(visits); i++)
        assert_int_equal(visits[i], 200);
}

static br_status slow_task(void *gate, size_t item, br_error *err)
{
    sem_wait(gate);
    return item == 2 ? br_fail(err, BR_IO, "the disk is full") : BR_OK;
}

static void a_backlog_never_waits_unasked_and_keeps_its_failure(void **state)
{
    (void)state;
    sem_t gate;
    br_backlog *backlog = NULL;
    sem_init(&gate, 0, 0);
    assert_ok(br_backlog_create(slow_task, &gate, &backlog, err));
    for (int i = 0; i < 4; i++)
        assert_ok(br_backlog_add(backlog, err));
    assert_false(br_backlog_within(backlog, 3, false));
    sem_post(&gate);
    assert_true(br_backlog_within(backlog, 3, true));
    sem_post(&gate);
    sem_post(&gate);
    assert_fails(br_backlog_finish(backlog, err), BR_IO, "full");
    assert_fails(br_backlog_add(backlog, err), BR_IO, "full");
    br_backlog_destroy(backlog);
    sem_destroy(&gate);
}

static void tensor_converts_without_dropping_parts(void **state)
{
    (void)state;
    br_tensor tensor;
    assert_ok(br_tensor_create(BR_I16, 2, (size_t[]){2, 3}, &tensor, err));
    ((int16_t *)tensor.data)[5] = -7;
    assert_ok(br_tensor_convert(&tensor, BR_C64, err));
    assert_true(((br_cf *)tensor.data)[5] == -7);
    assert_fails(br_tensor_convert(&tensor, BR_F32, err), BR_INPUT, "complex");
    br_tensor_free(&tensor);
    assert_fails(br_tensor_create(BR_F64, 2, (size_t[]){SIZE_MAX / 2, 3}, &tensor, err), BR_INPUT,
                 "overflows");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_remembers_a_failure),
        cmocka_unit_test(pool_visits_each_item_once),
        cmocka_unit_test(a_backlog_never_waits_unasked_and_keeps_its_failure),
        cmocka_unit_test(tensor_converts_without_dropping_parts),
    };
    return run_tests_in(tests);
}
