#include "experiments/inputs.h"

#include <string.h>
#include <unistd.h>

#include "config/value.h"
#include "formats/file.h"

static bool any_option(const char *options, br_path_test *test, void *context)
{
    char path[PATH_MAX];
    for (const char *mark = strchr(options, '='); mark; mark = strchr(mark + 1, '=')) {
        snprintf(path, sizeof path, "%.*s", (int)strcspn(mark + 1, ","), mark + 1);
        if (br_is_file(path) && test(path, context))
            return true;
    }
    return false;
}

static bool any_in(const br_field *field, const br_yaml *node, br_path_test *test, void *context)
{
    for (const br_yaml *item = node->first; item; item = item->next)
        if (any_in(field, item, test, context))
            return true;
    const char *path = node->text ? br_value_path(field, node->text) : NULL;
    if (!path)
        return false;
    if (!access(path, F_OK))
        return test(path, context);
    char start[PATH_MAX];
    /* The file's own name may hold commas, so the options may begin at any of them. */
    for (const char *comma = strchr(path, ','); comma; comma = strchr(comma + 1, ',')) {
        snprintf(start, sizeof start, "%.*s", (int)(comma - path), path);
        if (!access(start, F_OK) && (test(start, context) || any_option(comma, test, context)))
            return true;
    }
    return false;
}

bool br_any_path(const br_setting *setting, br_path_test *test, void *context)
{
    return setting && setting->node && any_in(setting->field, setting->node, test, context);
}
