#include "formats/codebook.h"

br_status br_codebook_allocate(size_t count, size_t elements, bool codes, br_arena *arena,
                               br_codebook *out, br_error *err)
{
    if (count > BR_MAX_CODEBOOK_BEAMS || elements > BR_MAX_ELEMENTS)
        return br_fail(err, BR_INPUT,
                       "%zu beams of %zu elements are past the limit of %d beams and %d elements",
                       count, elements, BR_MAX_CODEBOOK_BEAMS, BR_MAX_ELEMENTS);
    *out = (br_codebook){.count = count, .elements = elements};
    if (codes)
        out->codes = BR_NEW(arena, br_code, count * elements);
    else
        out->weights = BR_NEW(arena, br_cf, count * elements);
    return br_arena_check(arena, err);
}
