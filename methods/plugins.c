#include "methods/plugins.h"

#include <dlfcn.h>

#include "config/saved.h"
#include "formats/file.h"
#include "methods/method.h"

static br_status add_method(br_plugins *self, const char *path, br_error *err)
{
    if (self->count == BR_COUNT(self->libraries))
        return br_fail(err, BR_INPUT, "at most %zu plug-ins can be loaded", self->count);
    if (!br_is_file(path))
        return br_fail(err, BR_INPUT, "there is no such file");
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return br_fail(err, BR_INPUT, "it cannot be loaded as a shared object (%s)", dlerror());
    self->libraries[self->count++] = library;
    const br_method_class *method_class = dlsym(library, "beamrig_method");
    if (!method_class)
        return br_fail(err, BR_INPUT,
                       "it does not export `const br_method_class beamrig_method`; see "
                       "beamrig/method.h");

    /* A job inside a job, such as a campaign's run, has the method already. */
    const bool readable = method_class->abi == BR_METHOD_ABI && method_class->name;
    const br_method_class *known =
        readable ? br_method_find(self->settings, method_class->name) : NULL;
    if (known && known->step == method_class->step)
        return BR_OK;
    return br_settings_add_method_class(self->settings, method_class, err);
}

static br_status load(br_plugins *self, const br_yaml *path, br_error *err)
{
    if (br_is_from_results(path))
        br_error_set(err, BR_INPUT,
                     "a plug-in runs code, so none is loaded from the settings in a folder of "
                     "results; if you trust it, add --set plugins=%s",
                     path->text);
    else if (add_method(self, path->text, err))
        br_error_prefix(err, "plug-in %s", path->text);
    else
        return BR_OK;
    return br_yaml_blame(path, err);
}

br_status br_plugins_load(const br_settings *settings, br_plugins *plugins, br_error *err)
{
    const br_setting *setting = br_settings_find(settings, "plugins");
    const br_yaml *paths = setting ? setting->node : NULL;
    *plugins = (br_plugins){0};
    if (!paths)
        return BR_OK;
    if (br_settings_copy(settings, &plugins->settings, err))
        return err->status;
    if (paths->kind != BR_YAML_LIST)
        return load(plugins, paths, err);
    for (const br_yaml *path = paths->first; path; path = path->next)
        if (load(plugins, path, err))
            return err->status;
    return BR_OK;
}

void br_plugins_unload(br_plugins *plugins)
{
    br_settings_destroy(plugins->settings);
    for (size_t i = 0; i < plugins->count; i++)
        dlclose(plugins->libraries[i]);
    *plugins = (br_plugins){0};
}
