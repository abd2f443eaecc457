/* Finds the maps under a WAIR-D folder, and the form that they have. */
#include "channel/datasets/waird.h"

#include <stdlib.h>
#include <string.h>

#include "formats/file.h"

typedef struct {
    const char *entry; /* in a map's folder */
    const char *kind;
    bool rays;
    br_status (*read)(br_waird *self, const char *path, br_error *err);
} form;

enum { RAYS, ARRAYS, IMAGES, FIRST_PATHS, FORMS };

static const form forms[FORMS] = {
    [RAYS] = {BR_WAIRD_RAYS, "WAIR-D", true, br_waird_read_rays},
    [ARRAYS] = {"array", "WAIR-D CSI arrays", false, br_waird_read_csi},
    [IMAGES] = {"image", "WAIR-D CSI images", false, br_waird_read_csi},
    [FIRST_PATHS] = {BR_WAIRD_FIRST_PATHS, "WAIR-D, single-path", true, br_waird_read_first_paths},
};

size_t br_waird_parse_link(const char *text, size_t size, br_waird_link *link)
{
    char name[32] = "", station[10], user[10];
    int length = 0;
    memcpy(name, text, br_min_size(size, sizeof name - 1));
    if (sscanf(name, "bs%9[0-9]_ue%9[0-9]%n", station, user, &length) == 2)
        *link = (br_waird_link){strtoul(station, NULL, 10), strtoul(user, NULL, 10)};
    return (size_t)length;
}

void br_waird_count_link(br_waird *self, br_waird_link link)
{
    const size_t expected =
        link.station == self->next.station && link.user >= self->next.user ? self->next.user : 0;
    self->missing += link.user - expected;
    self->next = (br_waird_link){link.station, link.user + 1};
}

static bool is_map_name(const char *name)
{
    return strlen(name) == 5 && strspn(name, "0123456789") == 5;
}

/* The form of the links that lie directly in a folder, or NULL. */
static const form *loose_links(const br_listing *folder)
{
    br_waird_link link;
    for (size_t i = 0; i < folder->count; i++)
        if (br_waird_parse_link(folder->names[i], strlen(folder->names[i]), &link))
            return &forms[br_has_suffix(folder->names[i], ".png") ? IMAGES : ARRAYS];
    return NULL;
}

/* The best form that a map's folder holds, or NULL. */
static const form *map_form(const char *folder, const char *map)
{
    for (const form *next = forms; next < forms + FORMS; next++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s/%s", folder, map, next->entry);
        if (next->rays ? br_is_file(path) : br_is_folder(path))
            return next;
    }
    return NULL;
}

static const form *scenario_form(const br_listing *folder)
{
    const form *found = NULL;
    for (size_t i = 0; !found && i < folder->count; i++)
        if (is_map_name(folder->names[i]))
            found = map_form(folder->path, folder->names[i]);
    return found;
}

bool br_is_waird(const br_listing *folder)
{
    return map_form(folder->path, ".") || loose_links(folder) || scenario_form(folder);
}

static br_status begin(br_waird *self, const form *chosen, br_error *err)
{
    br_source *source = self->source;
    br_spec *spec = &source->spec;
    source->info.kind = chosen->kind;
    source->info.carrier = chosen->rays ? 60e9 : 0;
    source->convention =
        (br_convention){.keeps_late_rays = true, .centres_arrays = true, .spans_band = true};
    self->antennas = 1;
    if (br_store_station(source, &self->station, err) ||
        (chosen->rays && br_store_rotation(source, err)) ||
        (chosen == &forms[RAYS] &&
         br_spec_number(spec, "carrier", "Hz", 1e9, 1e12, &source->info.carrier, err)) ||
        (!chosen->rays && br_spec_size(spec, "antennas", 1, 1024, &self->antennas, err)))
        return err->status;
    if (!chosen->rays && !br_spec_text(spec, "antennas"))
        br_source_note(
            source,
            "%s: each user is taken to have one antenna; if the generator had more, give antennas=",
            spec->path);
    return br_spec_finish(spec, err);
}

static br_status read_map(br_waird *self, const form *chosen, const char *folder, br_error *err)
{
    const char *path = br_source_join(self->source, folder, chosen->entry);
    self->next = (br_waird_link){0};
    return chosen->read(self, chosen == &forms[RAYS] ? folder : path, err);
}

static br_status read_scenario(br_waird *self, const br_listing *folder, br_error *err)
{
    br_source *source = self->source;
    const form *chosen = scenario_form(folder);
    size_t first = 0, end = SIZE_MAX, map = 0;
    if (br_spec_range(&source->spec, "maps", &first, &end, err) || begin(self, chosen, err))
        return err->status;
    for (size_t i = 0; i < folder->count && map < end && source->offered < source->end; i++)
        if (is_map_name(folder->names[i]) && map++ >= first &&
            read_map(self, chosen, br_source_join(source, folder->path, folder->names[i]), err))
            return err->status;
    if (map <= first)
        return br_fail(err, BR_INPUT,
                       "maps= selects none: they count from 0 in the order of their names");
    return BR_OK;
}

static br_status read_folder(br_waird *self, const br_listing *folder, br_error *err)
{
    const form *chosen = map_form(folder->path, ".");
    if (chosen)
        return begin(self, chosen, err) ? err->status : read_map(self, chosen, folder->path, err);
    chosen = loose_links(folder);
    if (chosen)
        return begin(self, chosen, err) ? err->status : chosen->read(self, folder->path, err);
    return read_scenario(self, folder, err);
}

br_status br_read_waird(br_source *source, const br_listing *folder, br_error *err)
{
    br_waird self = {.source = source};
    if (read_folder(&self, folder, err))
        return err->status;
    if (!source->offered)
        return br_fail(err, BR_INPUT, "no links of that base station; WAIR-D counts them from 0");
    if (self.missing)
        br_source_note(source, "%s: the links' numbers skip %zu users, who have no CSI file",
                       folder->path, self.missing);
    return BR_OK;
}

bool br_is_waird_file(const char *path)
{
    return br_has_suffix(path, BR_WAIRD_FIRST_PATHS);
}

br_status br_read_waird_file(br_source *source, const char *path, br_error *err)
{
    br_waird self = {.source = source};
    if (begin(&self, &forms[FIRST_PATHS], err))
        return err->status;
    return br_waird_read_first_paths(&self, path, err);
}
