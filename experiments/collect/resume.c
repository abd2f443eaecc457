#include "experiments/collect/resume.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "channel/labelled/stored.h"
#include "formats/file.h"

/* Goes past the lines that cannot change a sample, and the marks by which Python's list of one
 * source differs from the command's. */
static const char *next_letter(const char *text)
{
    static const char *const skipped[] = {"\n\n", "\n#", "\n  append:", "\n  frames:"};
    for (size_t i = 0; i < BR_COUNT(skipped);) {
        text += strspn(text, "[]'");
        const bool skip = !strncmp(text, skipped[i], strlen(skipped[i]));
        text = skip ? strchrnul(text + 1, '\n') : text;
        i = skip ? 0 : i + 1;
    }
    return text;
}

/* The first line is a comment. */
static bool same_settings(const char *a, const char *b)
{
    a = next_letter(strchrnul(a, '\n'));
    b = next_letter(strchrnul(b, '\n'));
    while (*a && *a == *b) {
        a = next_letter(a + 1);
        b = next_letter(b + 1);
    }
    return *a == *b;
}

/* Each invocation has left its configuration under the number of its first sample. */
static void follow_invocation(const char *folder, size_t row, const char *configuration, bool *same)
{
    char path[PATH_MAX], *saved;
    size_t size;
    snprintf(path, sizeof path, "%s/config-%zu.yaml", folder, row);
    if (!br_is_file(path))
        return;
    *same = !br_file_read(path, BR_MIB, &saved, &size, &(br_error){0}) &&
            same_settings(saved, configuration);
    free(saved);
}

br_status br_collect_find_start(const char *folder, const char *configuration,
                                const br_user_sequence *users, bool own_drive, size_t *start,
                                br_error *err)
{
    br_labelled_set *set;
    if (br_labelled_read(folder, &set, err))
        return err->status;
    bool same = false;
    *start = 0;
    for (size_t row = 0; row < set->count; row++) {
        follow_invocation(folder, row, configuration, &same);
        /* A frame with a fault left no sample, so rows cannot just be counted. */
        for (size_t visit = *start; same && visit < users->played; visit++) {
            const br_user *user = br_visit_user(&users->visits[visit]);
            if (!islessgreater(user->time, set->time[row]) &&
                (own_drive || (int32_t)(user->drive % INT32_MAX) == set->drive[row])) {
                *start = visit + 1;
                break;
            }
        }
    }
    br_labelled_destroy(set);
    return BR_OK;
}
