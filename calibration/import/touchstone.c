/* A folder of Touchstone files. The numbers that differ from name to name label them: one is the
 * state, and two are the element and then the state. */
#include <string.h>

#include "calibration/import/parts.h"
#include "formats/file.h"
#include "formats/touchstone.h"

#define MOST_NUMBERS 8
#define DIGITS "0123456789"

typedef struct {
    const char *name;
    size_t count;
    double numbers[MOST_NUMBERS];
    br_cf *s21; /* [frequencies] */
} state_file;

/* Not strtod(), which would read "1e2" in "ch1e2" as a hundred. */
static void read_name(state_file *file)
{
    const char *at = file->name, *end = at + strlen(at) - strlen(".s2p");
    while ((at += strcspn(at, DIGITS)) < end && file->count < MOST_NUMBERS) {
        double value = 0, scale = 1;
        for (; at < end && strchr(DIGITS, *at); at++)
            value = 10 * value + (*at - '0');
        if (at + 1 < end && *at == '.' && strchr(DIGITS, at[1]))
            for (at++; at < end && strchr(DIGITS, *at); at++)
                value += (*at - '0') * (scale /= 10);
        file->numbers[file->count++] = value;
    }
}

static br_status label(const state_file *files, br_grid *grid, br_error *err)
{
    size_t places[MOST_NUMBERS], varying = 0;
    for (size_t n = 0; n < files->count; n++) {
        bool varies = false;
        for (size_t i = 1; i < grid->count; i++) {
            if (files[i].count != files->count)
                return br_fail(err, BR_INPUT, "%s and %s are not named alike", files->name,
                               files[i].name);
            varies |= files[i].numbers[n] != files->numbers[n];
        }
        if (varies)
            places[varying++] = n;
    }
    if (varying < 1 || varying > 2)
        return br_fail(err, BR_INPUT,
                       "name the files by state, as in state12.s2p, or by element and state, as in "
                       "element3_state12.s2p");
    grid->has_elements = varying == 2;
    for (size_t i = 0; i < grid->count; i++)
        grid->cells[i] = (br_cell){.element = varying == 2 ? files[i].numbers[places[0]] : 0,
                                   .state = files[i].numbers[places[varying - 1]],
                                   .deviation = NAN};
    return BR_OK;
}

static br_status import_folder(const char *folder, const br_import_config *config, br_arena *arena,
                               br_calibrations *all, br_error *err)
{
    char **names;
    size_t count;
    if (br_folder_list(folder, arena, &names, &count, err))
        return err->status;
    state_file *files = BR_NEW(arena, state_file, count + 1);
    br_grid grid = {BR_NEW(arena, br_cell, count + 1), .has_states = true, .ranked_states = true};
    for (size_t i = 0; i < count; i++) {
        if (!br_has_suffix(names[i], ".s2p"))
            continue;
        const char *path = br_arena_printf(arena, "%s/%s", folder, names[i]);
        br_cf *s21 = BR_NEW(arena, br_cf, config->frequency_count);
        if (br_arena_check(arena, err) ||
            br_touchstone_s21(path, config->frequencies, config->frequency_count, s21, err))
            return err->status;
        files[grid.count] = (state_file){.name = names[i], .s21 = s21};
        read_name(&files[grid.count++]);
    }
    if (grid.count < 2)
        return br_fail(err, BR_INPUT, "%s: it needs a .s2p file for each of two states or more",
                       folder);
    for (size_t f = 0; f < config->frequency_count; f++) {
        if (label(files, &grid, err))
            return br_error_prefix(err, "%s", folder);
        for (size_t i = 0; i < grid.count; i++)
            grid.cells[i].value = files[i].s21[f];
        if (br_import_grid(&grid, config, config->entry.conditions.end, config->frequencies[f], all,
                           err))
            return br_error_prefix(err, "%s", folder);
    }
    return BR_OK;
}

br_status br_import_touchstone(const char *folder, const br_import_config *config,
                               br_calibrations *all, br_error *err)
{
    br_arena arena = {0};
    const br_status status = import_folder(folder, config, &arena, all, err);
    br_arena_free(&arena);
    return status;
}
