#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define ALIGNMENT ((size_t)64)

/* One calloc a buffer: large ones stay untouched until used, and sanitizers see their ends. */
struct br_arena_block {
    struct br_arena_block *next;
};

void br_prefer_huge_pages(void *memory, size_t bytes)
{
    const size_t page = (size_t)2 << 20, lead = -(uintptr_t)memory % page;
    if (bytes >= 2 * page)
        madvise((char *)memory + lead, (bytes - lead) / page * page, MADV_HUGEPAGE);
}

void *br_arena_alloc(br_arena *arena, size_t count, size_t size)
{
    struct br_arena_block *block = NULL;
    if (size == 0 || count <= (PTRDIFF_MAX - ALIGNMENT) / size)
        block = calloc(1, count * size + ALIGNMENT);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    br_prefer_huge_pages(block, count * size);
    block->next = arena->blocks;
    arena->blocks = block;
    return (char *)block + ALIGNMENT - (uintptr_t)block % ALIGNMENT;
}

char *br_arena_printf(br_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = BR_NEW(arena, char, size);
    if (text) {
        va_start(args, format);
        vsnprintf(text, size, format, args);
        va_end(args);
    }
    return text;
}

br_status br_arena_check(const br_arena *arena, br_error *err)
{
    return arena->failed ? br_fail(err, BR_MEMORY, "out of memory") : BR_OK;
}

void br_arena_free(br_arena *arena)
{
    struct br_arena_block *block = arena->blocks;
    *arena = (br_arena){0};
    while (block) {
        struct br_arena_block *next = block->next;
        free(block);
        block = next;
    }
}

void *br_arena_object(size_t size, br_error *err)
{
    br_arena arena = {0};
    br_arena *object = br_arena_alloc(&arena, 1, size);
    if (br_arena_check(&arena, err))
        return NULL;
    *object = arena;
    return object;
}
