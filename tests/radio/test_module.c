/* Where driver modules are looked for. With an argument, this program prints that module's path. */
#include <stdio.h>
#include <unistd.h>

#include "radio/module.h"
#include "tests/support/support.h"
#include "transport/program.h"

static void keep(void *user, const char *text)
{
    snprintf(user, 1024, "%s", text);
}

static void the_build_tree_has_its_own(void **state)
{
    char path[1024];
    const void *found;
    (void)state;
    br_module_path("usrp", path, sizeof path);
    assert_int_equal(access(path, R_OK), 0);
    assert_fails(br_module_find("absent", "x", &found, err), BR_DEVICE, "modules/absent.so");
}

static void an_installed_program_looks_among_its_libraries(void **state)
{
    const char *copy = test_scratch("bin/copy");
    char own[1024] = "", said[1024] = "";
    (void)state;
    assert_true(readlink("/proc/self/exe", own, sizeof own - 1) > 0);
    assert_ok(br_program_run((const char *[]){"install", "-D", own, copy, NULL}, 60, NULL, err));
    assert_ok(br_program_run((const char *[]){copy, "usrp", NULL}, 60,
                             &(br_monitor){.note = keep, .user = said}, err));
    assert_contains(said, "/bin/../lib");
    assert_contains(said, "/beamrig/usrp.so");
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_build_tree_has_its_own),
        cmocka_unit_test(an_installed_program_looks_among_its_libraries),
    };
    if (count == 1)
        return run_tests_in(tests);
    char path[1024];
    br_module_path(arguments[1], path, sizeof path);
    return puts(path) < 0;
}
