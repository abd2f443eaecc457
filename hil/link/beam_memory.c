#include "hil/link/beam_memory.h"

#include <string.h>

#define MOST_ROWS 256 /* searching more would cost more than loading does */
#define MISSING SIZE_MAX

void br_beam_memory_init(br_beam_memory *rows, br_array *array, br_arena *arena)
{
    const br_array_info *info = &array->info;
    *rows = (br_beam_memory){.array = array, .width = br_array_width(info), .count = info->rows};
    if (info->index_only)
        return;
    rows->count = br_min_size(info->rows, MOST_ROWS);
    rows->codes = BR_NEW(arena, br_code, rows->count * rows->width);
    rows->hash = BR_NEW(arena, uint32_t, rows->count);
    rows->stamp = BR_NEW(arena, uint64_t, rows->count);
}

static size_t find(br_beam_memory *rows, const br_code *beam)
{
    const uint32_t hash = br_hash_codes(beam, rows->width);
    for (size_t row = 0; row < rows->count; row++)
        if (rows->hash[row] == hash && rows->stamp[row] &&
            !memcmp(rows->codes + row * rows->width, beam, rows->width * sizeof *beam)) {
            rows->stamp[row] = rows->burst;
            return row;
        }
    return MISSING;
}

static size_t oldest_row(const br_beam_memory *rows)
{
    size_t oldest = 0;
    for (size_t row = 1; row < rows->count; row++)
        oldest = rows->stamp[row] < rows->stamp[oldest] ? row : oldest;
    return oldest;
}

/* Where neighbouring rows load together, they are taken in turn and not by age. */
static size_t row_to_replace(const br_beam_memory *rows)
{
    for (size_t i = 0; rows->array->ops->gather_loads && i < rows->count; i++)
        if (rows->stamp[(rows->next + i) % rows->count] != rows->burst)
            return (rows->next + i) % rows->count;
    return oldest_row(rows);
}

static br_status load(br_beam_memory *rows, const br_code *beam, size_t *place, br_error *err)
{
    const size_t row = row_to_replace(rows);
    rows->next = row + 1;
    rows->stamp[row] = 0; /* a load that fails leaves the row unknown */
    if (rows->array->ops->gather_loads)
        rows->array->ops->gather_loads(rows->array);
    if (rows->array->ops->load(rows->array, row, beam, err))
        return err->status;
    memcpy(rows->codes + row * rows->width, beam, rows->width * sizeof *beam);
    rows->hash[row] = br_hash_codes(beam, rows->width);
    rows->stamp[row] = rows->burst;
    *place = row;
    return BR_OK;
}

br_status br_beam_memory_place(br_beam_memory *rows, const br_code *const *beams, size_t count,
                               size_t *places, br_error *err)
{
    if (rows->array->info.index_only) {
        for (size_t i = 0; i < count; i++)
            places[i] = *beams[i];
        return BR_OK;
    }
    /* Beams that are already loaded are marked first, so that loading another cannot evict them. */
    rows->burst++;
    for (size_t i = 0; i < count; i++)
        places[i] = find(rows, beams[i]);
    for (size_t i = 0; i < count; i++) {
        if (places[i] == MISSING)
            places[i] = find(rows, beams[i]);
        if (places[i] == MISSING && load(rows, beams[i], &places[i], err))
            return err->status;
    }
    return BR_OK;
}

br_status br_beam_memory_place_some(br_beam_memory *rows, const br_code *const *beams,
                                    size_t *count, size_t *places, br_error *err)
{
    size_t placed = rows->array->info.index_only ? *count : br_min_size(*count, rows->count);
    if (br_beam_memory_place(rows, beams, placed, places, err))
        return err->status;
    /* Repeated beams share a row, so more may still fit. */
    for (; placed < *count; placed++) {
        places[placed] = find(rows, beams[placed]);
        if (places[placed] != MISSING)
            continue;
        if (rows->stamp[oldest_row(rows)] == rows->burst)
            break;
        if (load(rows, beams[placed], &places[placed], err))
            return err->status;
    }
    *count = placed;
    return BR_OK;
}
