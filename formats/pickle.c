/* The pickle format's stack machine, with only the instructions that plain data needs. */
#include "formats/pickle.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "formats/file.h"
#include "formats/npy.h"
#include "formats/pickle_objects.h"

#define MAX_MARKS 256    /* containers that are open at once */
#define MEMORY_FACTOR 64 /* bytes of values for each byte of the file */

enum {
    MARK = '(',
    STOP = '.',
    NONE = 'N',
    BININT = 'J',
    BININT1 = 'K',
    BININT2 = 'M',
    BINFLOAT = 'G',
    BINSTRING = 'T',
    SHORT_BINSTRING = 'U',
    BINUNICODE = 'X',
    BINBYTES = 'B',
    SHORT_BINBYTES = 'C',
    EMPTY_TUPLE = ')',
    TUPLE = 't',
    EMPTY_LIST = ']',
    APPEND = 'a',
    APPENDS = 'e',
    EMPTY_DICT = '}',
    SETITEM = 's',
    SETITEMS = 'u',
    GLOBAL = 'c',
    REDUCE = 'R',
    BUILD = 'b',
    BINGET = 'h',
    LONG_BINGET = 'j',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    PROTO = 0x80,
    TUPLE1 = 0x85,
    TUPLE2 = 0x86,
    TUPLE3 = 0x87,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    LONG1 = 0x8A,
    SHORT_BINUNICODE = 0x8C,
    BINUNICODE8 = 0x8D,
    BINBYTES8 = 0x8E,
    STACK_GLOBAL = 0x93,
    MEMOIZE = 0x94,
    FRAME = 0x95,
    BYTEARRAY8 = 0x96,
};

/* Bytes of the little-endian number that follows each instruction. */
static const uint8_t operand_bytes[256] = {
    [PROTO] = 1,     [BININT1] = 1,         [LONG1] = 1,          [BINGET] = 1,
    [BINPUT] = 1,    [SHORT_BINSTRING] = 1, [SHORT_BINBYTES] = 1, [SHORT_BINUNICODE] = 1,
    [BININT2] = 2,   [BININT] = 4,          [LONG_BINGET] = 4,    [LONG_BINPUT] = 4,
    [BINSTRING] = 4, [BINBYTES] = 4,        [BINUNICODE] = 4,     [BINFLOAT] = 8,
    [FRAME] = 8,     [BINBYTES8] = 8,       [BINUNICODE8] = 8,    [BYTEARRAY8] = 8,
};

typedef struct {
    const char *next, *end;
    br_pickle_heap heap;
    br_pickled stack, memo; /* lists */
    size_t marks[MAX_MARKS], mark_count;
    br_pickled refused[2]; /* the module and name that stopped the reading, if any did */
} machine;

/* NULL if the file ends first. */
static const char *take(machine *self, size_t size)
{
    if (size > (size_t)(self->end - self->next))
        return NULL;
    self->next += size;
    return self->next - size;
}

static bool push(machine *self, br_pickled *value)
{
    return value && br_pickle_extend(&self->heap, &self->stack, &value, 1);
}

static bool push_new(machine *self, br_pickled value)
{
    return push(self, br_pickle_new(&self->heap, value));
}

static bool push_number(machine *self, double number)
{
    return push_new(self, (br_pickled){BR_PICKLE_NUMBER, .number = number});
}

static bool push_float(machine *self, uint64_t big_endian)
{
    const uint64_t bits = __builtin_bswap64(big_endian);
    double number;
    memcpy(&number, &bits, sizeof number);
    return push_number(self, number);
}

static bool push_long(machine *self, size_t size)
{
    const char *bytes = take(self, size);
    double number = bytes && size && (bytes[size - 1] & 0x80) ? -1 : 0;
    while (bytes && size-- > 0)
        number = 256 * number + (uint8_t)bytes[size];
    return bytes && push_number(self, number);
}

static bool push_string(machine *self, br_pickle_kind kind, size_t size)
{
    const char *bytes = take(self, size);
    char *kept = bytes ? br_pickle_allocate(&self->heap, size, 1) : NULL;
    return kept && push_new(self, (br_pickled){kind, size, .bytes = memcpy(kept, bytes, size)});
}

static bool push_line(machine *self)
{
    const char *end = memchr(self->next, '\n', (size_t)(self->end - self->next));
    return end && push_string(self, BR_PICKLE_TEXT, (size_t)(end - self->next)) && take(self, 1);
}

/* The top values, which stay readable until the next push. NULL if there are too few. */
static br_pickled **pop(machine *self, size_t count)
{
    if (count > self->stack.size)
        return NULL;
    self->stack.size -= count;
    return self->stack.items + self->stack.size;
}

/* How many values lie above the last mark, which is dropped. */
static size_t close_mark(machine *self)
{
    return self->mark_count ? self->stack.size - self->marks[--self->mark_count] : SIZE_MAX;
}

static br_pickled *top(const machine *self)
{
    return self->stack.size ? self->stack.items[self->stack.size - 1] : NULL;
}

static bool push_tuple(machine *self, size_t count)
{
    br_pickled tuple = {.kind = BR_PICKLE_LIST}, **items = pop(self, count);
    return items && br_pickle_extend(&self->heap, &tuple, items, count) && push_new(self, tuple);
}

static bool add_items(machine *self, br_pickle_kind kind, size_t count)
{
    br_pickled **items = pop(self, count), *container = top(self);
    return items && container && container->kind == kind &&
           (kind == BR_PICKLE_LIST || count % 2 == 0) &&
           br_pickle_extend(&self->heap, container, items, count);
}

/* Python 2's fast pickler counts from 1. */
static bool remember(machine *self, size_t index)
{
    br_pickled *value = top(self);
    if (!value || index > self->memo.size + 1)
        return false;
    while (self->memo.size <= index)
        if (!br_pickle_extend(&self->heap, &self->memo, &value, 1))
            return false;
    self->memo.items[index] = value;
    return true;
}

static bool push_maker(machine *self)
{
    br_pickled **names = pop(self, 2);
    if (!names || names[0]->kind != BR_PICKLE_TEXT || names[1]->kind != BR_PICKLE_TEXT)
        return false;
    br_pickled *maker = br_pickle_maker(&self->heap, names[0], names[1]);
    for (size_t i = 0; i < 2 && !maker; i++)
        self->refused[i] = *names[i];
    return push(self, maker);
}

static bool run_structure(machine *self, uint8_t code, size_t operand)
{
    br_pickled **operands;
    switch (code) {
    case MARK:
        if (self->mark_count == MAX_MARKS)
            return false;
        self->marks[self->mark_count++] = self->stack.size;
        return true;
    case TUPLE:
        return push_tuple(self, close_mark(self));
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        return push_tuple(self, (size_t)code - TUPLE1 + 1);
    case APPEND:
    case APPENDS:
        return add_items(self, BR_PICKLE_LIST, code == APPEND ? 1 : close_mark(self));
    case SETITEM:
    case SETITEMS:
        return add_items(self, BR_PICKLE_DICT, code == SETITEM ? 2 : close_mark(self));
    case BINPUT:
    case LONG_BINPUT:
    case MEMOIZE:
        return remember(self, code == MEMOIZE ? self->memo.size : operand);
    case BINGET:
    case LONG_BINGET:
        return operand < self->memo.size && push(self, self->memo.items[operand]);
    case GLOBAL:
        for (size_t line = 0; line < 2; line++)
            if (!push_line(self))
                return false;
        return push_maker(self);
    case STACK_GLOBAL:
        return push_maker(self);
    case REDUCE:
        operands = pop(self, 2);
        return operands && push(self, br_pickle_make(&self->heap, operands[0], operands[1]));
    case BUILD:
        operands = pop(self, 1);
        return operands && top(self) && br_pickle_set_state(&self->heap, top(self), operands[0]);
    default:
        return code == PROTO || code == FRAME;
    }
}

static bool run(machine *self, uint8_t code, uint64_t operand)
{
    switch (code) {
    case NONE:
        return push_new(self, (br_pickled){.kind = BR_PICKLE_NONE});
    case NEWTRUE:
    case NEWFALSE:
        return push_number(self, code == NEWTRUE);
    case BININT:
    case BININT1:
    case BININT2:
        return push_number(self, (int32_t)operand);
    case LONG1:
        return push_long(self, operand);
    case BINFLOAT:
        return push_float(self, operand);
    case BINUNICODE:
    case SHORT_BINUNICODE:
    case BINUNICODE8:
        return push_string(self, BR_PICKLE_TEXT, operand);
    case BINSTRING:
    case SHORT_BINSTRING:
    case BINBYTES:
    case SHORT_BINBYTES:
    case BINBYTES8:
    case BYTEARRAY8:
        return push_string(self, BR_PICKLE_BYTES, operand);
    case EMPTY_TUPLE:
    case EMPTY_LIST:
        return push_new(self, (br_pickled){.kind = BR_PICKLE_LIST});
    case EMPTY_DICT:
        return push_new(self, (br_pickled){.kind = BR_PICKLE_DICT});
    default:
        return run_structure(self, code, operand);
    }
}

static br_status refuse(const machine *self, uint8_t code, size_t offset, br_error *err)
{
    const br_pickled *names = self->refused;
    if (br_arena_check(self->heap.arena, err))
        return err->status;
    if (names[0].bytes)
        return br_fail(
            err, BR_INPUT,
            "the pickle needs %.*s.%.*s, but only NumPy arrays and plain containers are read",
            (int)br_min_size(names[0].size, 80), names[0].bytes,
            (int)br_min_size(names[1].size, 80), names[1].bytes);
    return br_fail(err, BR_INPUT,
                   "the pickle is damaged, or holds more than numeric arrays and plain containers "
                   "(instruction 0x%02X at byte %zu)",
                   code, offset);
}

static br_status load(const char *data, size_t size, br_arena *arena, const br_pickled **out,
                      br_error *err)
{
    const size_t start = br_npy_pickle_offset(data, size);
    machine self = {.next = data + start,
                    .end = data + size,
                    .heap = {arena, .budget = BR_MIB + MEMORY_FACTOR * size}};
    if ((uint8_t)*self.next != PROTO)
        return br_fail(err, BR_INPUT, "holds no pickle of protocol 2 to 5");
    while (self.next < self.end) {
        const size_t offset = (size_t)(self.next - data);
        const uint8_t code = (uint8_t)*self.next++;
        const char *bytes = take(&self, operand_bytes[code]);
        if (!bytes)
            break;
        const br_pickled *root = top(&self);
        if (code == STOP && root) { /* NumPy wraps an object in an array of one */
            *out = start && root->kind == BR_PICKLE_LIST && root->size == 1 ? root->items[0] : root;
            return BR_OK;
        }
        uint64_t operand = 0;
        memcpy(&operand, bytes, operand_bytes[code]);
        if (!run(&self, code, operand))
            return refuse(&self, code, offset, err);
    }
    return br_fail(err, BR_INPUT, "the pickle is cut short");
}

br_status br_pickle_read(const char *path, br_arena *arena, const br_pickled **out, br_error *err)
{
    char *data;
    size_t size;
    if (br_file_read(path, 2 * BR_GIB, &data, &size, err))
        return err->status;
    const br_status status = load(data, size, arena, out, err);
    free(data);
    return status ? br_error_prefix(err, "%s", path) : BR_OK;
}
