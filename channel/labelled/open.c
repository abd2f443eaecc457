#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "channel/labelled/readers.h"
#include "channel/labelled/stored.h"

typedef struct {
    size_t first, end;
    size_t first_drive, end_drive;
} cut;

const char *br_path_beside(br_labelled_reader *reader, const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    const int folder = *name == '/' || !slash ? 0 : (int)(slash + 1 - file);
    const char *path = br_arena_printf(&reader->arena, "%.*s%s", folder, file, name);
    return path ? path : "";
}

static br_status read_all(br_labelled_reader *reader, br_error *err)
{
    const char *path = reader->spec.path;
    if (!strncmp(path, "scene:", 6))
        return br_fail(
            err, BR_INPUT,
            "a scene holds channels, not labelled sweeps; `beamrig collect` makes those");
    if (access(path, F_OK))
        return br_fail(err, BR_INPUT, "%s", strerror(errno));
    if (br_is_stored_labelled(path))
        return br_spec_finish(&reader->spec, err) ? err->status
                                                  : br_labelled_read(path, &reader->set, err);
    if (br_is_deepsense(reader) ? br_read_deepsense(reader, err)
                                : br_read_raymobtime_set(reader, err))
        return err->status;
    return br_labelled_check(reader->set, err);
}

static br_status keep_part(br_labelled_reader *reader, const cut *part, br_error *err)
{
    br_labelled_set *all = reader->set;
    const bool by_drive = part->first_drive || part->end_drive != SIZE_MAX;
    size_t *rows = BR_NEW(&reader->arena, size_t, all->count), count = 0;
    size_t lost = 0, first_lost = 0;
    if (br_arena_check(&reader->arena, err))
        return err->status;
    for (size_t row = part->first; row < br_min_size(part->end, all->count); row++) {
        const size_t drive = (size_t)all->drive[row];
        if (by_drive && all->drive[row] < 0)
            return br_fail(err, BR_INPUT,
                           "it does not say which drive a sample is from; cut it with range=");
        if (by_drive && (drive < part->first_drive || drive >= part->end_drive))
            continue;
        if (!reader->lost_fix || !reader->lost_fix[row])
            rows[count++] = row;
        else if (!lost++)
            first_lost = row;
    }
    if (lost && !count)
        return br_fail(err, BR_INPUT,
                       "no sample has a GPS fix within 1 km of the station's; positions must be "
                       "latitude and longitude in degrees");
    if (lost)
        br_note(
            reader->monitor,
            "%s: left out %zu of %zu samples for a lost GPS fix (missing, at 0, 0, or over 1 km "
            "from the station); the first is sample %zu",
            reader->spec.path, lost, lost + count, first_lost);
    if (!count)
        return br_fail(err, BR_INPUT, "no sample is selected, of the %zu that it holds",
                       all->count);
    if (count == all->count)
        return BR_OK;
    reader->set = NULL;
    const br_status status = br_labelled_select(all, rows, count, &reader->set, err);
    br_labelled_destroy(all);
    return status;
}

br_status br_labelled_open(const char *name, br_cloud_gridder *gridder, const br_monitor *monitor,
                           br_labelled_set **out, br_error *err)
{
    br_labelled_reader reader = {.gridder = gridder, .monitor = monitor};
    cut part = {.end = SIZE_MAX, .end_drive = SIZE_MAX};
    const bool failed =
        br_spec_parse(name, &reader.arena, &reader.spec, err) ||
        br_spec_range(&reader.spec, "range", &part.first, &part.end, err) ||
        br_spec_range(&reader.spec, "drives", &part.first_drive, &part.end_drive, err) ||
        read_all(&reader, err) || !reader.set || keep_part(&reader, &part, err);
    const char *path = reader.spec.path;
    if (failed && (!path || strncmp(err->message, path, strlen(path)) != 0))
        br_error_prefix(err, "%s", name);
    if (failed)
        br_labelled_destroy(reader.set);
    else
        *out = reader.set;
    br_arena_free(&reader.arena);
    return failed ? err->status : BR_OK;
}
