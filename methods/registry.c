/* The one list of methods: those that are built in, and those that were added to the settings. */
#include <string.h>

#include "base/spelling.h"
#include "config/settings.h"
#include "methods/method.h"
#include "methods/options.h"

#define LONGEST_NAME 40 /* a recording keeps it */

/* A built-in method is a line here, for its class br_NAME_class. */
#define BUILTIN_METHODS(X)                                                                         \
    X(sweep)                                                                                       \
    X(sweep_interpolated)                                                                          \
    X(hierarchical)                                                                                \
    X(ls)                                                                                          \
    X(omp)                                                                                         \
    X(bayes)                                                                                       \
    X(neighbour)                                                                                   \
    X(kalman)                                                                                      \
    X(multitrack)                                                                                  \
    X(hybrid)                                                                                      \
    X(probenet)                                                                                    \
    X(onnx)                                                                                        \
    X(gmm)                                                                                         \
    X(knn)                                                                                         \
    X(lidar_cnn)                                                                                   \
    X(fusion)                                                                                      \
    X(position)                                                                                    \
    X(position_paper)                                                                              \
    X(lidar_baseline)

#define DECLARE(name) extern const br_method_class br_##name##_class;
#define POINT_TO(name) &br_##name##_class,
BUILTIN_METHODS(DECLARE)
const br_method_class *const br_builtin_methods[] = {BUILTIN_METHODS(POINT_TO) NULL};

const br_method_class *br_method_find(const br_settings *settings, const char *name)
{
    for (size_t i = 0; settings && i < settings->added_count; i++)
        if (!strcmp(settings->added[i]->name, name))
            return settings->added[i];
    for (size_t i = 0; br_builtin_methods[i]; i++)
        if (br_same_name(br_builtin_methods[i]->name, name))
            return br_builtin_methods[i];
    return NULL;
}

br_status br_method_lookup(const br_settings *settings, const char *name,
                           const br_method_class **out, br_error *err)
{
    *out = br_method_find(settings, name);
    if (*out)
        return BR_OK;
    if (strstr(name, ".py"))
        return br_fail(err, BR_INPUT,
                       "'%s': a Python method is given only as --method FILE.py:NAME, to the "
                       "beamrig command that pip installs",
                       name);
    char names[512] = "";
    for (size_t i = 0; br_builtin_methods[i]; i++)
        br_list_name(names, sizeof names, br_builtin_methods[i]->name);
    for (size_t i = 0; settings && i < settings->added_count; i++)
        br_list_name(names, sizeof names, settings->added[i]->name);
    return br_fail(err, BR_INPUT, "'%s' is not a method; the methods are %s", name, names);
}

const char *br_method_spelling(const char *typed)
{
    const br_method_class *method_class = br_method_find(NULL, typed);
    return method_class ? method_class->name : typed;
}

bool br_method_needs_model(const char *name)
{
    const br_method_class *method_class = br_method_find(NULL, name);
    return method_class && !strcmp(method_class->name, name) &&
           method_class->flags & BR_NEEDS_MODEL;
}

static size_t count_metrics(const br_method_class *method_class)
{
    size_t count = 0;
    while (method_class->metrics && method_class->metrics[count])
        count++;
    return count;
}

br_status br_check_plain_name(const char *what, const char *name, br_error *err)
{
    const size_t length =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");
    if (length == 0 || length > LONGEST_NAME || name[length])
        return br_fail(err, BR_INPUT, "'%s': %s name is 1 to %d letters, digits, - and _", name,
                       what, LONGEST_NAME);
    return BR_OK;
}

static br_status check_class(const br_settings *settings, const br_method_class *method_class,
                             br_error *err)
{
    if (method_class->abi != BR_METHOD_ABI)
        return br_fail(err, BR_INPUT,
                       "the method's class has ABI %u, and this beamrig has %d; set `abi` to "
                       "BR_METHOD_ABI and compile it against this version's headers",
                       method_class->abi, BR_METHOD_ABI);
    const char *name = method_class->name ? method_class->name : "";
    if (br_check_plain_name("a method's", name, err))
        return err->status;
    const br_method_class *known = br_method_find(settings, name);
    if ((known && !strcmp(known->name, name)) || !strcmp(name, "auto"))
        return br_fail(err, BR_INPUT, "there is already a method named %s", name);
    if (!method_class->step)
        return br_fail(err, BR_INPUT, "method %s has no step function", name);
    if (method_class->flags & BR_NEEDS_MODEL || method_class->model)
        return br_fail(err, BR_INPUT,
                       "method %s: only built-in methods take a model; name your file in an option",
                       name);
    const size_t metrics = count_metrics(method_class);
    if (metrics > BR_MAX_METRICS)
        return br_fail(err, BR_INPUT, "method %s has %zu metrics, past the limit of %d", name,
                       metrics, BR_MAX_METRICS);
    for (size_t i = 0; i < metrics; i++)
        if (br_check_plain_name("a metric's", method_class->metrics[i], err))
            return br_error_prefix(err, "method %s", name);
    return BR_OK;
}

br_status br_declare_builtin_options(br_settings *settings, br_error *err)
{
    for (size_t i = 0; br_builtin_methods[i]; i++)
        if (br_options_declare(settings, br_builtin_methods[i], err))
            return br_error_prefix(err, "method %s", br_builtin_methods[i]->name);
    return BR_OK;
}

br_status br_settings_add_method_class(br_settings *settings, const br_method_class *method_class,
                                       br_error *err)
{
    if (check_class(settings, method_class, err))
        return err->status;
    if (settings->added_count == BR_MAX_ADDED_METHODS)
        return br_fail(err, BR_INPUT, "at most %d methods can be added", BR_MAX_ADDED_METHODS);
    br_method_class *copy = BR_NEW(&settings->arena, br_method_class, 1);
    const char *name = br_arena_printf(&settings->arena, "%s", method_class->name);
    if (br_arena_check(&settings->arena, err))
        return err->status;
    *copy = *method_class;
    copy->name = name;
    if (!copy->create && !(copy->flags & BR_STATELESS)) /* its instances all have one `self` */
        copy->flags |= BR_HIDDEN_STATE;
    if (br_options_declare(settings, copy, err))
        return br_error_prefix(err, "method %s", name);
    settings->added[settings->added_count++] = copy;
    return BR_OK;
}

br_status br_settings_add_method(br_settings *settings, const char *name,
                                 br_method_function *function, void *user, br_error *err)
{
    const br_method_class plain = {BR_METHOD_ABI, name, .user = user, .step = function};
    return br_settings_add_method_class(settings, &plain, err);
}
