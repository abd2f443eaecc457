#include "methods/codebook_source.h"

#include <string.h>

#include "channel/spec.h"

br_status br_codebook_source_parse(const char *text, br_arena *arena, const char **path,
                                   br_codebook_request *request, br_error *err)
{
    br_spec spec;
    if (br_spec_parse(text, arena, &spec, err))
        return err->status;
    const char *axes = br_spec_text(&spec, "axes");
    *path = spec.path;
    request->name = br_spec_text(&spec, "var");
    if (axes && strcmp(axes, "beams:elements") != 0 && strcmp(axes, "elements:beams") != 0)
        return br_fail(err, BR_INPUT, "axes is beams:elements or elements:beams, not '%s'", axes);
    if (axes)
        request->axes = *axes == 'b' ? BR_BEAMS_IN_ROWS : BR_BEAMS_IN_COLUMNS;
    return br_spec_finish(&spec, err);
}
