/* The buffers of one object, checked once and freed together:
 *
 *     self->taps = BR_NEW(&self->arena, br_cf, count);
 *     self->power = BR_NEW(&self->arena, float, count);
 *     if (br_arena_check(&self->arena, err)) ...
 */
#ifndef BR_BASE_ARENA_H
#define BR_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* All zeros is an empty arena. */
typedef struct {
    struct br_arena_block *blocks;
    bool failed;
} br_arena;

/* Zeroed and 64-byte aligned. Returns NULL on failure, which br_arena_check() then reports. */
void *br_arena_alloc(br_arena *arena, size_t count, size_t size);
#define BR_NEW(arena, type, count) ((type *)br_arena_alloc(arena, count, sizeof(type)))

/* Filling a large array otherwise costs more in page faults than in arithmetic. */
void br_prefer_huge_pages(void *memory, size_t bytes);

char *br_arena_printf(br_arena *arena, const char *format, ...) BR_PRINTF(2, 3);

br_status br_arena_check(const br_arena *arena, br_error *err);

/* Leaves the arena empty. The arena may itself lie in one of its blocks. */
void br_arena_free(br_arena *arena);

/* A zeroed object whose first member is the arena that holds it: br_arena_free(&self->arena)
 * frees both. Returns NULL with the error set. */
void *br_arena_object(size_t size, br_error *err);

#endif
