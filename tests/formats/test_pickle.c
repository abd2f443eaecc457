#include <stdio.h>

#include "formats/pickle.h"
#include "tests/formats/samples.h"

static void check_file(const char *name)
{
    static const struct {
        const char *key;
        bool is_complex;
    } arrays[] = {{"plain", false}, {"again", false}, {"rows", false},  {"fortran", true},
                  {"big", true},    {"lists", true},  {"scalars", true}};
    br_arena arena = {0};
    const br_pickled *root;
    br_tensor tensor;
    assert_ok(br_pickle_read(fixture(name), &arena, &root, err));
    for (size_t i = 0; i < BR_COUNT(arrays); i++) {
        assert_ok(br_pickle_tensor(br_pickle_get(root, arrays[i].key), &tensor, err));
        assert_sample(&tensor, arrays[i].is_complex);
    }
    assert_ok(br_pickle_tensor(br_pickle_get(root, "empty"), &tensor, err));
    assert_memory_equal(tensor.shape, ((size_t[]){0, 2}), 2 * sizeof(size_t));
    br_tensor_free(&tensor);
    assert_ok(br_pickle_tensor(br_pickle_get(br_pickle_get(root, "nested"), "ints"), &tensor, err));
    const double ints[] = {1, 300, -70000, -0x1p40};
    for (size_t i = 0; i < BR_COUNT(ints); i++)
        assert_near(creal(br_tensor_at(&tensor, i)), ints[i], 0);
    br_tensor_free(&tensor);
    assert_int_equal(br_pickle_get(root, "nothing")->kind, BR_PICKLE_NONE);
    assert_null(br_pickle_get(root, "absent"));
    br_arena_free(&arena);
}

static void numpy_1_and_2_read_under_every_protocol(void **state)
{
    (void)state;
    char name[64];
    for (int numpy = 1; numpy <= 2; numpy++) {
        snprintf(name, sizeof name, "numpy%d_object.npy", numpy);
        check_file(name);
        for (int protocol = 2; protocol <= 5; protocol++) {
            snprintf(name, sizeof name, "numpy%d_protocol%d.pkl", numpy, protocol);
            check_file(name);
        }
    }
}

/* Converts the root, or each value of a dict. */
static br_status read_all(const char *path, br_error *err)
{
    br_arena arena = {0};
    const br_pickled *root;
    br_tensor tensor = {0};
    br_status status = br_pickle_read(path, &arena, &root, err);
    if (!status && root->kind != BR_PICKLE_DICT)
        status = br_pickle_tensor(root, &tensor, err);
    for (size_t i = 1; !status && root->kind == BR_PICKLE_DICT && i < root->size; i += 2) {
        br_pickle_tensor(root->items[i], &tensor, &(br_error){0});
        br_tensor_free(&tensor);
    }
    br_tensor_free(&tensor);
    br_arena_free(&arena);
    return status;
}

#define WRITE(bytes) test_write("made.pkl", bytes, sizeof(bytes) - 1)

static void anything_but_data_is_refused(void **state)
{
    (void)state;
    assert_fails(read_all(fixture("class.pkl"), err), BR_INPUT, "needs collections.Counter");
    assert_fails(read_all(fixture("half.npy"), err), BR_INPUT, "holds no pickle");
    assert_fails(read_all(WRITE("\x80\2]q\0h\0a."), err), BR_INPUT, "not an array"); /* in itself */
    assert_fails(read_all(WRITE("\x80\2](K\1]e."), err), BR_INPUT, "not an even");   /* [1, []] */
    assert_fails(read_all(WRITE("\x80\4\x8e\xff\xff\xff\xff\xff\xff\xff\x7f."), err), BR_INPUT,
                 "damaged");
}

static void damaged_pickles_do_no_harm(void **state)
{
    (void)state;
    read_damaged_copies(fixture("numpy1_protocol2.pkl"), "a.pkl", read_all);
    read_damaged_copies(fixture("numpy2_protocol5.pkl"), "b.pkl", read_all);
    read_damaged_copies(fixture("numpy2_object.npy"), "c.npy", read_all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numpy_1_and_2_read_under_every_protocol),
        cmocka_unit_test(anything_but_data_is_refused),
        cmocka_unit_test(damaged_pickles_do_no_harm),
    };
    return run_tests_in(tests);
}
