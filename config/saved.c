#include "config/saved.h"

#include <fnmatch.h>
#include <string.h>

#include "formats/file.h"

static bool starts_as_saved(const char *path)
{
    char head[sizeof BR_SAVED_SETTINGS_HEAD - 1];
    FILE *file = br_is_file(path) ? fopen(path, "re") : NULL;
    const bool saved = file && fread(head, sizeof head, 1, file) == 1 &&
                       !memcmp(head, BR_SAVED_SETTINGS_HEAD, sizeof head);
    if (file)
        fclose(file);
    return saved;
}

bool br_is_from_results(const br_yaml *node)
{
    static const char *const results[] = {"summary.json", "frames.csv", "report.html",
                                          "updates.csv",  "trials.npy", "iq-journal.jsonl",
                                          "grid.npy"};
    if (!node || !node->line)
        return false;
    const char *path = node->origin, *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (fnmatch("config*.yaml", name, 0) != 0 && strcmp(name, "study.yaml") != 0)
        return false;
    for (size_t i = 0; i < BR_COUNT(results); i++) {
        char beside[PATH_MAX];
        snprintf(beside, sizeof beside, "%.*s%s", (int)(name - path), path, results[i]);
        if (br_is_file(beside))
            return true;
    }
    return starts_as_saved(path);
}

br_status br_saved_refuse_outputs(const br_settings *settings, br_error *err)
{
    for (const br_setting *s = settings->all; s < settings->all + settings->count; s++) {
        const br_field *field = s->field;
        const bool is_output =
            field->transient && field->member.type == BR_FIELD_PATH && !field->member.list;
        if ((is_output || !strcmp(s->key, "overwrite")) && br_is_from_results(s->node)) {
            br_error_set(err, BR_INPUT,
                         "'%s' is never taken from the settings in a folder of results; delete "
                         "this line, or give the key on the command line",
                         s->key);
            return br_yaml_blame(s->node, err);
        }
    }
    return BR_OK;
}

br_status br_saved_refuse_program(const br_settings *settings, const char *key, br_error *err)
{
    const br_yaml *node = br_settings_find(settings, key)->node;
    if (!br_is_from_results(node) || (!node->text && !node->count))
        return BR_OK;
    br_error_set(err, BR_INPUT,
                 "no program is run from the settings in a folder of results. If you trust this "
                 "line, give it again as --set '%s=[PROGRAM, ARGUMENTS]'; --set %s= leaves it out",
                 key, key);
    return br_yaml_blame(node, err);
}
