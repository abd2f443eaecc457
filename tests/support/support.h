/* What every test program needs: cmocka, a few assertions, real data and scratch files. */
#ifndef BR_TESTS_SUPPORT_H
#define BR_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/numeric.h"

/* The call may name `err`, a br_error pointer that these two provide. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        br_error *err = &(br_error){0};                                                            \
        if (call)                                                                                  \
            test_fail(__FILE__, __LINE__, "%s", err->message);                                     \
    } while (0)

/* The call must fail with this status and a message that holds `text`. */
#define assert_fails(call, status, text)                                                           \
    do {                                                                                           \
        br_error *err = &(br_error){0};                                                            \
        test_check_failure(call, err, status, text, __FILE__, __LINE__);                           \
    } while (0)

/* NaN fails all three. */
#define assert_between(value, low, high)                                                           \
    test_check_range((double)(value), low, high, #value, __FILE__, __LINE__)
#define assert_near(value, expected, tolerance)                                                    \
    assert_between(value, (double)(expected) - (tolerance), (double)(expected) + (tolerance))
#define assert_contains(text, part) test_check_text(text, part, __FILE__, __LINE__)

/* Ends main(). A program in which a test was skipped shows as skipped under CTest. */
#define run_tests_in(tests) test_finish(cmocka_run_group_tests(tests, NULL, NULL))

/* These paths stay valid until the program ends. */
const char *test_data(const char *relative);   /* in BEAMRIG_TEST_DATA; skips if that is absent */
const char *test_source(const char *relative); /* in the source tree */
const char *test_scratch(const char *name);    /* in a folder that is removed at the end */

/* Write a scratch file and return its path. */
const char *test_write(const char *name, const void *bytes, size_t size);
const char *test_write_text(const char *name, const char *text);

/* A file's bytes and a closing NUL, valid until the program ends. `size` may be NULL. */
char *test_read(const char *path, size_t *size);

_Noreturn void test_skip(const char *reason);
_Noreturn void test_fail(const char *file, int line, const char *format, ...) BR_PRINTF(3, 4);

void test_check_failure(br_status got, const br_error *err, br_status wanted, const char *text,
                        const char *file, int line);
void test_check_range(double value, double low, double high, const char *name, const char *file,
                      int line);
void test_check_text(const char *text, const char *part, const char *file, int line);
int test_finish(int failures);

#endif
