/* Input past the limits of docs/reference/limits.md is refused by a program that has little memory.
 */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "formats/file.h"
#include "formats/npy.h"
#include "tests/cli/program.h"

#define CAP (512 * BR_MIB) /* of address space, with the libraries */
#define capped(...) beamrig_limited(RLIMIT_AS, CAP, __VA_ARGS__, "--threads", "1")
#define channels(path) capped("channels", path, "-o", test_scratch("out.npy"))
#define convert(path) capped("lidar", "convert", path, "-o", test_scratch("out.npy"))
#define infer(path) capped("infer", path, "in.npy", "-o", test_scratch("out.npy"))
#define put_words(file, ...)                                                                       \
    fwrite((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}), 1, file)

static void need_a_cap(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("a sanitizer needs more address space than any cap");
#endif
    setenv("OPENBLAS_NUM_THREADS", "1", 1); /* each of its threads reserves memory at the start */
}

static FILE *create(const char *name)
{
    FILE *file = fopen(test_scratch(name), "wb");
    assert_non_null(file);
    return file;
}

static const char *finish(FILE *file, const char *name)
{
    assert_int_equal(fclose(file), 0);
    return test_scratch(name);
}

static void repeat(FILE *file, const char *bytes, size_t size, size_t times)
{
    while (times--)
        fwrite_unlocked(bytes, 1, size, file);
}

static const char *repeated(const char *name, const char *head, const char *part, size_t times)
{
    FILE *file = create(name);
    fputs(head, file);
    repeat(file, part, strlen(part), times);
    return finish(file, name);
}

/* A piece of a deflate stream that stands alone, so that it can be repeated. */
static uint32_t pack(void *data, size_t size, char *out, size_t room)
{
    z_stream z = {
        .next_in = data, .avail_in = (uInt)size, .next_out = (Bytef *)out, .avail_out = (uInt)room};
    assert_int_equal(deflateInit2(&z, 9, Z_DEFLATED, -15, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&z, Z_FULL_FLUSH), Z_OK);
    deflateEnd(&z);
    return (uint32_t)z.total_out;
}

enum { BOMB_MIB = 2048 };

/* Writes `head` and then 2 GiB of zeros, deflated, unless `file` is NULL. Returns the size. */
static uint32_t put_bomb(FILE *file, void *head, size_t size)
{
    static char zeros[BR_MIB], first[1024], rest[2048];
    const uint32_t sizes[] = {pack(head, size, first, sizeof first),
                              pack(zeros, BR_MIB, rest, sizeof rest)};
    if (file) {
        repeat(file, first, sizes[0], 1);
        repeat(file, rest, sizes[1], BOMB_MIB);
    }
    return sizes[0] + BOMB_MIB * sizes[1];
}

/* Its one array claims so many rows, and inflates to 2 GiB whatever it claims. */
static const char *zip_bomb(size_t rows)
{
    char header[BR_NPY_HEADER_BYTES];
    br_npy_format_header(&(br_tensor){BR_C64, 2, {rows, 64}, NULL}, header);
    const uint32_t packed = put_bomb(NULL, header, sizeof header),
                   claimed = (uint32_t)(sizeof header + rows * 64 * 8);
    FILE *file = create("bomb.npz");
    fwrite("PK\3\4\x14\0\0\0\x08\0", 10, 1, file);
    put_words(file, 0, 0, packed, claimed, 5);
    fputs("h.npy", file);
    put_bomb(file, header, sizeof header);
    fwrite("PK\1\2\x14\0\x14\0\0\0\x08\0", 12, 1, file);
    put_words(file, 0, 0, packed, claimed, 5, 0, 0);
    fwrite("\0\0\0\0\0\0h.npyPK\5\6\0\0\0\0\1\0\1\0", 23, 1, file);
    put_words(file, 51, 35 + packed);
    fwrite("\0", 2, 1, file);
    return finish(file, "bomb.npz");
}

static void arrays_that_lie_or_inflate(void **state)
{
    (void)state;
    need_a_cap();
    char header[BR_NPY_HEADER_BYTES];
    br_npy_format_header(&(br_tensor){BR_C64, 2, {1000000000, 64}, NULL}, header);
    assert_refused(channels(test_write("lie.npy", header, sizeof header)), "only 0 follow");
    assert_refused(channels(zip_bomb(BOMB_MIB * BR_MIB / 64 / 8)), "past the limit");
    assert_refused(channels(zip_bomb(2)), "damaged");
}

static FILE *create_mat(void)
{
    FILE *file = create("a.mat");
    fprintf(file, "%-124s%c\1IM", "MATLAB 5.0", 0);
    return file;
}

static void matlab_files_that_inflate_or_nest(void **state)
{
    (void)state;
    need_a_cap();
    /* Flags, shape and name: a complex single H of 2^22 x 64, and then cells of 1 x 1. */
    uint32_t head[] = {14, 0x80000040, 6, 8, 0x807, 0, 5, 8, 1 << 22, 64, 0x10001, 'H', 7, 1 << 30};
    FILE *file = create_mat();
    put_words(file, 15, 2 + put_bomb(NULL, head, sizeof head));
    fputs("\x78\x9C", file);
    put_bomb(file, head, sizeof head);
    assert_refused(channels(finish(file, "a.mat")), "past the limit");

    for (uint32_t class = 1; class <= 16; class += 15) { /* cells, and functions */
        file = create_mat();
        for (uint32_t left = 60000; left > 0; left--)
            put_words(file, 14, 48 * left, 6, 8, class, 0, 5, 8, 1, 1, 0x10001, 'H');
        put_words(file, 14, 0);
        assert_refused(channels(finish(file, "a.mat")), "nested more than 32 deep");
    }
}

/* Found by fuzzing: each asked matio for gigabytes. */
static void matlab_files_whose_labels_lie(void **state)
{
    (void)state;
    need_a_cap();
    const uint32_t sizes[][3] = {{0x7FFFFF00, 1, 1}, {8, 0x7FFFFF00, 1}, {8, 1, 0x7FFFFF00}};
    for (size_t i = 0; i < BR_COUNT(sizes); i++) { /* of the shape, the cells and the name */
        FILE *file = create_mat();
        put_words(file, 14, 56, 6, 8, 1, 0, 5, sizes[i][0], sizes[i][1], 1, 1, sizes[i][2], 'H', 0,
                  14, 0);
        assert_refused(channels(finish(file, "a.mat")), "damaged");
    }
    FILE *v4 = create("a.mat");
    put_words(v4, 0, 1, 1, 0, 0x7FFFFF00, 'H', 0, 0);
    assert_refused(channels(finish(v4, "a.mat")), "damaged");
}

static void text_that_is_deep_or_wide(void **state)
{
    (void)state;
    need_a_cap();
    FILE *file = create("laughs.yaml");
    fputs("a0: &a0 [x, x, x, x]\n", file);
    for (int i = 0; i < 20; i++)
        fprintf(file, "a%d: &a%d [*a%d, *a%d, *a%d, *a%d]\n", i + 1, i + 1, i, i, i, i);
    assert_refused(capped("settings", finish(file, "laughs.yaml")), "aliases");
    assert_refused(capped("settings", repeated("deep.yaml", "", "[", 100000)), "32 deep");

    const char *out = test_scratch("out.csv");
    assert_refused(capped("export", repeated("a.json", "", "[", 100000), "-o", out), "depth");
    assert_refused(capped("export", repeated("a.json", "[", "{},", 3000000), "-o", out),
                   "past the limit");
    assert_refused(capped("export", "/dev/zero", "-o", out), "limit of 64 MiB");
    assert_refused(
        capped("calibrate", "--import", repeated("a.csv", "", "1\n", 12000001), "-o", out),
        "past the limit");
}

static void models_with_too_many_parts(void **state)
{
    (void)state;
    need_a_cap();
    FILE *file = create("a.safetensors");
    put_words(file, 1 + 3 * 3000000, 0);
    fputc('[', file);
    repeat(file, "{},", 3, 3000000);
    assert_refused(infer(finish(file, "a.safetensors")), "past the limit");
    assert_refused(infer(test_write("b.safetensors", "\0\0\0\0\0\0\0\x10{}", 10)),
                   "not a safetensors");
    file = create("a.onnx");
    fputs("\x3A\x80\x80\x80\x04", file); /* a graph of 2^22 empty nodes */
    repeat(file, "\x0A", 2, 1 << 22);
    assert_refused(infer(finish(file, "a.onnx")), "limits");
}

static void clouds_and_captures_that_lie(void **state)
{
    (void)state;
    need_a_cap();
#define PCD                                                                                        \
    "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 170000000\nHEIGHT 1\nPOINTS "        \
    "170000000\nDATA "
    assert_refused(convert(test_write_text("a.pcd", PCD "ascii\n1 2 3\n")), "bytes follow");
    FILE *file = create("b.pcd");
    fputs(PCD "binary_compressed\n", file);
    put_words(file, 8, 2040000000, 0, 0);
    assert_refused(convert(finish(file, "b.pcd")), "cut short");
    assert_refused(
        convert(test_write_text(
            "a.ply", "ply\nformat binary_little_endian 1.0\nelement vertex 170000000\nproperty "
                     "float x\nproperty float y\nproperty float z\nend_header\n")),
        "bytes follow");
    file = create("c.pcap");
    put_words(file, 0xA1B2C3D4, 0x40002, 0, 0, UINT32_MAX, 1, 0, 0, 0x7FFFFFF0, 0x7FFFFFF0, 0, 0);
    assert_refused(convert(finish(file, "c.pcap")), "capture length");
}

static void settings_that_are_too_large(void **state)
{
    (void)state;
    need_a_cap();
    const char *const cases[][2] = {
        {"array=99999x99999", "4096 elements"},
        {"run.frames=1e300", "outside"},
        {"pnr=1e999", "not a number"},
        {"data=scene:street,users=99999999999", "10000000"},
        {test_read(repeated("curve", "run.curve=1", ",1", 256), NULL), "limit of 256"},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++)
        assert_refused(capped("run", "--set", cases[i][0], "-o", test_scratch("run")), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_that_lie_or_inflate),
        cmocka_unit_test(matlab_files_that_inflate_or_nest),
        cmocka_unit_test(matlab_files_whose_labels_lie),
        cmocka_unit_test(text_that_is_deep_or_wide),
        cmocka_unit_test(models_with_too_many_parts),
        cmocka_unit_test(clouds_and_captures_that_lie),
        cmocka_unit_test(settings_that_are_too_large),
    };
    return run_tests_in(tests);
}
