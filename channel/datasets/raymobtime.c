#include "channel/datasets/raymobtime.h"

#include <stdlib.h>
#include <string.h>

#include "formats/file.h"
#include "formats/hdf5.h"

enum {
    POWER,
    DELAY,
    LEAVES_ZENITH,
    LEAVES_AZIMUTH,
    ARRIVES_ZENITH,
    ARRIVES_AZIMUTH,
    SIGHT,
    PHASE,
    HEADING
};

size_t br_episode_number(const char *name)
{
    const char *mark = strrchr(name, 'e');
    char digits[10];
    int length = 0;
    if (!mark || mark == name || mark[-1] != '_' ||
        sscanf(mark, "e%9[0-9].hdf5%n", digits, &length) != 1 || !length || mark[length])
        return SIZE_MAX;
    return strtoul(digits, NULL, 10);
}

br_status br_episode_read(const char *path, br_tensor *episode, br_error *err)
{
    br_hdf5 *file;
    if (br_hdf5_open(path, &file, err))
        return err->status;
    const br_status status = br_hdf5_read(file, "allEpisodeData", episode, err);
    br_hdf5_close(file);
    if (status)
        return status;
    if (episode->rank == 5 &&
        episode->shape[1] == 1) { /* newer sets have an axis of transmitters */
        memmove(episode->shape + 1, episode->shape + 2, 3 * sizeof(size_t));
        episode->rank = 4;
    }
    if (episode->rank == 4 && br_tensor_count(episode) && episode->shape[3] > PHASE &&
        episode->shape[3] <= HEADING + 1)
        return BR_OK;
    br_tensor_free(episode);
    return br_fail(
        err, BR_INPUT,
        "%s: allEpisodeData is not [scenes, receivers, rays, 8 or 9] for one transmitter", path);
}

void br_episode_link_at(const br_tensor *episode, size_t number, size_t most, br_episode_link *link)
{
    const size_t rays = episode->shape[2], columns = episode->shape[3];
    const float *first = (const float *)episode->data + number * rays * columns;
    link->count = 0;
    link->sight = false;
    link->heading = columns > HEADING ? br_radians(first[HEADING]) : NAN;
    const double facing = isnan(link->heading) ? 0 : link->heading;
    for (const float *ray = first; ray < first + rays * columns && !isnan(ray[POWER]);
         ray += columns) {
        link->sight |= ray[SIGHT] > 0;
        if (link->count < most)
            link->rays[link->count++] = (br_traced_ray){
                br_db_to_amplitude(ray[POWER]) * cexp(I * br_radians(ray[PHASE])), ray[DELAY],
                .departure = br_direction_of(br_radians(ray[LEAVES_AZIMUTH]),
                                             br_radians(ray[LEAVES_ZENITH])),
                .arrival = br_direction_of(br_radians(ray[ARRIVES_AZIMUTH]) - facing,
                                           br_radians(ray[ARRIVES_ZENITH]))};
    }
}

static br_status read_episode(br_source *source, const char *path, br_error *err)
{
    br_tensor episode = {0};
    br_status status = br_episode_read(path, &episode, err);
    for (size_t i = 0; !status && i < episode.shape[0] * episode.shape[1]; i++) {
        br_user user = br_plain_user(source->offered++, 0);
        br_episode_link link;
        br_episode_link_at(&episode, i, source->options.paths, &link);
        user.sight = link.sight ? BR_SIGHT_CLEAR : BR_SIGHT_BLOCKED;
        if (br_store_wants(source, user.index))
            status = br_store_rays(source, &user, link.rays, link.count, err);
    }
    br_tensor_free(&episode);
    return status;
}

static br_status begin(br_source *source, br_error *err)
{
    source->info.kind = "Raymobtime";
    return br_store_rotation(source, err) ? err->status : br_spec_finish(&source->spec, err);
}

bool br_is_raymobtime(const br_listing *folder)
{
    for (size_t i = 0; i < folder->count; i++)
        if (br_episode_number(folder->names[i]) != SIZE_MAX)
            return true;
    return false;
}

bool br_is_raymobtime_file(const char *path)
{
    br_hdf5 *file;
    if (br_hdf5_open(path, &file, &(br_error){0}))
        return false;
    const bool found = br_hdf5_has(file, "allEpisodeData");
    br_hdf5_close(file);
    return found;
}

br_status br_read_raymobtime(br_source *source, const br_listing *folder, br_error *err)
{
    size_t next = SIZE_MAX, missing = 0;
    if (begin(source, err))
        return err->status;
    for (size_t i = 0; i < folder->count && source->offered < source->end; i++) {
        const size_t number = br_episode_number(folder->names[i]);
        if (number == SIZE_MAX)
            continue;
        missing += number > next ? number - next : 0;
        next = number + 1;
        if (read_episode(source, br_source_join(source, folder->path, folder->names[i]), err))
            return err->status;
    }
    if (missing)
        br_source_note(source, "%s: %zu episodes are missing between those that were read",
                       folder->path, missing);
    return BR_OK;
}

br_status br_read_raymobtime_file(br_source *source, const char *path, br_error *err)
{
    return begin(source, err) ? err->status : read_episode(source, path, err);
}
