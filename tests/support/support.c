#include "tests/support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"

static br_arena kept;
static char *scratch;
static bool skipped;

void test_fail(const char *file, int line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vprint_error(format, args);
    va_end(args);
    print_error("\n");
    _fail(file, line);
    abort();
}

void test_skip(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skipped = true;
    skip();
    abort();
}

void test_check_text(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part))
        test_fail(file, line, "\"%s\" is not in \"%.2000s\"", part, text ? text : "(null)");
}

void test_check_failure(br_status got, const br_error *err, br_status wanted, const char *text,
                        const char *file, int line)
{
    if (got != wanted)
        test_fail(file, line, "status %d, not %d: %s", got, wanted, err->message);
    test_check_text(err->message, text, file, line);
}

void test_check_range(double value, double low, double high, const char *name, const char *file,
                      int line)
{
    if (!(value >= low && value <= high))
        test_fail(file, line, "%s is %.9g, outside %.9g to %.9g", name, value, low, high);
}

const char *test_source(const char *relative)
{
    return br_arena_printf(&kept, "%s/%s", SOURCE_ROOT, relative);
}

const char *test_data(const char *relative)
{
    const char *root = getenv("BEAMRIG_TEST_DATA");
    root = root ? root : test_source("../shared/data");
    const char *path = br_arena_printf(&kept, "%s/%s", root, relative);
    if (access(root, F_OK))
        test_skip(br_arena_printf(&kept, "no %s; set BEAMRIG_TEST_DATA", root));
    if (access(path, R_OK))
        test_fail(__FILE__, __LINE__, "the data folder is there, but %s is missing", path);
    return path;
}

const char *test_scratch(const char *name)
{
    if (!scratch) {
        const char *root = getenv("TMPDIR");
        scratch = mkdtemp(br_arena_printf(&kept, "%s/beamrig-XXXXXX", root ? root : "/tmp"));
        assert_non_null(scratch);
    }
    return br_arena_printf(&kept, "%s/%s", scratch, name);
}

const char *test_write(const char *name, const void *bytes, size_t size)
{
    const char *path = test_scratch(name);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file))
        test_fail(__FILE__, __LINE__, "cannot write %s", path);
    return path;
}

const char *test_write_text(const char *name, const char *text)
{
    return test_write(name, text, strlen(text));
}

char *test_read(const char *path, size_t *size)
{
    struct stat info;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &info))
        test_fail(__FILE__, __LINE__, "cannot read %s", path);
    char *bytes = BR_NEW(&kept, char, (size_t)info.st_size + 1);
    const size_t count = fread(bytes, 1, (size_t)info.st_size, file);
    fclose(file);
    if (size)
        *size = count;
    return bytes;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

int test_finish(int failures)
{
    if (scratch)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    br_arena_free(&kept);
    return failures ? 1 : skipped ? 77 : 0;
}
