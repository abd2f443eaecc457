#include "methods/sweeps/set.h"

#include <string.h>

#include "base/vector.h"

size_t br_sweep_candidates(const br_sweep_book *book)
{
    size_t count = 0;
    for (size_t beam = 0; beam < book->count; beam++)
        count += book->candidate[beam] != 0;
    return count;
}

br_sweep_book br_sweep_book_copy(const br_sweep_book *book, br_arena *arena)
{
    const size_t weights = book->count * br_elements(book->geometry);
    br_sweep_book copy = *book;
    copy.candidate = BR_NEW(arena, uint8_t, book->count);
    copy.weights = book->weights ? BR_NEW(arena, br_cf, weights) : NULL;
    if (copy.candidate)
        memcpy(copy.candidate, book->candidate, book->count);
    if (copy.weights)
        memcpy(copy.weights, book->weights, weights * sizeof *copy.weights);
    return copy;
}

static bool same_weights(const br_sweep_book *a, const br_sweep_book *b, size_t beam)
{
    const size_t n = br_elements(a->geometry);
    if (n != br_elements(b->geometry))
        return false;
    const br_cf *x = a->weights + beam * n, *y = b->weights + beam * n;
    return br_power(br_dot_conj(x, y, n)) >= 0.9f * br_energy(x, n) * br_energy(y, n);
}

br_status br_sweep_book_suits(const br_sweep_book *known, const br_sweep_book *found, br_error *err)
{
    const bool comparable = known->weights && found->weights;
    if (known->count > found->count || (known->count < found->count && !comparable))
        return br_fail(err, BR_INPUT, "the sweeps have %zu beams, not %zu", found->count,
                       known->count);
    for (size_t beam = 0; beam < known->count; beam++) {
        if (comparable && !same_weights(known, found, beam))
            return br_fail(err, BR_INPUT, "beam %zu of the sweeps has other weights", beam);
        if (known->candidate[beam] && !found->candidate[beam])
            return br_fail(err, BR_INPUT, "beam %zu of the sweeps is no candidate", beam);
    }
    return BR_OK;
}

br_status br_sweeps_create(size_t count, size_t beams, br_sweeps **out, br_error *err)
{
    if (!count || beams < 2 || beams > BR_MAX_SWEEP_BEAMS)
        return br_fail(err, BR_INPUT,
                       "it has %zu sweeps of %zu beams; there must be a sweep, with 2 to %d beams",
                       count, beams, BR_MAX_SWEEP_BEAMS);
    br_sweeps *set = br_arena_object(sizeof *set, err);
    if (!set)
        return err->status;
    set->origin = "replay";
    set->count = count;
    set->book =
        (br_sweep_book){beams, BR_NEW(&set->arena, uint8_t, beams), .geometry = {1, 1, 0.5}};
    set->power = br_arena_alloc(&set->arena, count, beams * sizeof(float));
    set->group = BR_NEW(&set->arena, int32_t, count);
    set->fingerprint = BR_NEW(&set->arena, uint32_t, count);
    set->position = BR_NEW(&set->arena, double, 2 * count);
    if (br_arena_check(&set->arena, err)) {
        br_sweeps_destroy(set);
        return err->status;
    }
    memset(set->book.candidate, 1, beams);
    for (size_t i = 0; i < 2 * count; i++)
        set->position[i] = NAN;
    *out = set;
    return BR_OK;
}

void br_sweeps_destroy(br_sweeps *set)
{
    if (set)
        br_arena_free(&set->arena);
}

static void copy_row(br_sweeps *to, size_t place, const br_sweeps *from, size_t row)
{
    const size_t beams = to->book.count;
    memmove(to->power + place * beams, from->power + row * beams, beams * sizeof(float));
    memmove(to->position + 2 * place, from->position + 2 * row, 2 * sizeof(double));
    to->group[place] = from->group[row];
    to->fingerprint[place] = from->fingerprint[row];
}

void br_sweeps_keep(br_sweeps *set, const bool *marks)
{
    size_t kept = 0;
    for (size_t row = 0; row < set->count; row++)
        if (marks[row])
            copy_row(set, kept++, set, row);
    set->count = kept;
}

bool br_sweeps_joined(const br_sweeps *set, size_t first, size_t last)
{
    if (first > last || last >= set->count)
        return false;
    for (size_t row = first; row < last; row++)
        if (set->fingerprint[row] != set->fingerprint[last])
            return false;
    return true;
}

br_status br_sweeps_join(br_sweeps *const *sets, size_t count, br_sweeps **out, br_error *err)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        if (br_sweep_book_suits(&sets[0]->book, &sets[i]->book, err) ||
            br_sweep_book_suits(&sets[i]->book, &sets[0]->book, err))
            return br_error_prefix(err, "sources 1 and %zu differ", i + 1);
        rows += sets[i]->count;
    }
    br_sweeps *all = NULL;
    if (br_sweeps_create(rows, sets[0]->book.count, &all, err) || !all)
        return err->status;
    all->book = br_sweep_book_copy(&sets[0]->book, &all->arena);
    all->origin = br_arena_printf(&all->arena, "%s", sets[0]->origin);
    for (size_t i = 0, place = 0; i < count; i++) {
        if (all->origin && !strstr(all->origin, sets[i]->origin))
            all->origin = br_arena_printf(&all->arena, "%s and %s", all->origin, sets[i]->origin);
        for (size_t row = 0; row < sets[i]->count; row++)
            copy_row(all, place++, sets[i], row);
    }
    if (br_arena_check(&all->arena, err)) {
        br_sweeps_destroy(all);
        return err->status;
    }
    *out = all;
    return BR_OK;
}
