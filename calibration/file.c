/* The entries of a calibration file, and which of them fits a rig. */
#include "calibration/file.h"

#include <string.h>

#define SAME_SPACING 0.05   /* as a share of it */
#define SAME_FREQUENCY 1e-6 /* as a share; synthesisers round a request by less */

void br_calibrations_free(br_calibrations *all)
{
    for (size_t i = 0; i < all->count; i++)
        br_calibrated_free(&all->entries[i].result);
    all->count = 0;
}

br_calibration *br_calibrations_at(br_calibrations *all, br_end end, double frequency)
{
    for (size_t i = 0; i < all->count; i++) {
        const br_conditions *held = &all->entries[i].conditions;
        if (held->end == end && fabs(held->frequency - frequency) <= SAME_FREQUENCY * frequency)
            return &all->entries[i];
    }
    return NULL;
}

static size_t responses_in(const br_calibration *entry)
{
    const br_table *table = entry->result.table;
    return table ? table->elements * table->states : 0;
}

br_status br_calibrations_put(br_calibrations *all, br_calibration *entry, br_error *err)
{
    br_calibration *place =
        br_calibrations_at(all, entry->conditions.end, entry->conditions.frequency);
    size_t responses = responses_in(entry);
    for (size_t i = 0; i < all->count; i++)
        responses += &all->entries[i] == place ? 0 : responses_in(&all->entries[i]);
    if ((!place && all->count == BR_MAX_CALIBRATIONS) || responses > BR_MAX_TABLE_ENTRIES) {
        br_calibrated_free(&entry->result);
        return br_fail(err, BR_INPUT, "a file holds at most %d calibrations and %d responses",
                       BR_MAX_CALIBRATIONS, BR_MAX_TABLE_ENTRIES);
    }
    if (place)
        br_calibrated_free(&place->result);
    else
        place = &all->entries[all->count++];
    *place = *entry;
    entry->result = (br_calibrated){0};
    return BR_OK;
}

static br_status same_text(const char *what, const char *held, const char *rig, br_error *err)
{
    if (*held && *rig && strcmp(held, rig) != 0)
        return br_fail(err, BR_INPUT, "it is for %s \"%s\", and the rig has \"%s\"", what, held,
                       rig);
    return BR_OK;
}

/* Version 1 files may hold an OpenSourceRIS's number with its label, as in "SerNo:  12". */
static const char *bare_serial(const char *serial)
{
    static const char label[] = "SerNo:";
    if (strncmp(serial, label, strlen(label)) != 0)
        return serial;
    serial += strlen(label);
    return serial + strspn(serial, " ");
}

br_status br_same_settings(const br_conditions *held, const br_conditions *rig, br_error *err)
{
    if (same_text("the wiring", held->wiring, rig->wiring, err))
        return err->status;
    return same_text("the gain setting", held->gain, rig->gain, err);
}

static br_status fits(const br_conditions *held, const br_conditions *rig, br_tolerance tolerance,
                      br_error *err)
{
    const br_geometry *a = &held->geometry, *b = &rig->geometry;
    if (a->columns != b->columns || a->rows != b->rows)
        return br_fail(err, BR_INPUT, "it is for a %zux%zu array, and the rig's is %zux%zu",
                       a->columns, a->rows, b->columns, b->rows);
    if (held->states != rig->states)
        return br_fail(err, BR_INPUT, "it is for shifters of %zu states, and the rig's have %zu",
                       held->states, rig->states);
    if (same_text("the array model", held->model, rig->model, err) ||
        same_text("the array with serial", bare_serial(held->serial), bare_serial(rig->serial),
                  err))
        return err->status;
    if (fabs(held->frequency - rig->frequency) >
        fmax(tolerance.frequency, SAME_FREQUENCY) * rig->frequency)
        return br_fail(err, BR_INPUT,
                       "its nearest frequency is %.9g GHz, and the rig is at %.9g GHz",
                       held->frequency / 1e9, rig->frequency / 1e9);
    /* A spacing may be given anew for each frequency, or follow it. */
    const double apart = a->spacing / b->spacing;
    if (fabs(apart - 1) > SAME_SPACING &&
        fabs(apart * rig->frequency / held->frequency - 1) > SAME_SPACING)
        return br_fail(err, BR_INPUT,
                       "it is for a spacing of %g wavelengths, and the rig's `spacing` is %g",
                       a->spacing, b->spacing);
    if (fabs(held->temperature - rig->temperature) > tolerance.temperature)
        return br_fail(err, BR_INPUT, "it is for a temperature of %g C, and the rig is at %g C",
                       held->temperature, rig->temperature);
    return br_same_settings(held, rig, err);
}

br_status br_calibrations_find(const br_calibrations *all, const br_conditions *rig,
                               br_tolerance tolerance, const br_calibration **found, br_error *err)
{
    const br_calibration *nearest = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < all->count; i++) {
        const br_conditions *held = &all->entries[i].conditions;
        const double apart = fabs(held->frequency - rig->frequency);
        if (held->end == rig->end && apart < least) {
            least = apart;
            nearest = &all->entries[i];
        }
    }
    if (!nearest)
        return br_fail(err, BR_INPUT, "it has no calibration for the direction %s",
                       br_end_names[rig->end]);
    *found = nearest;
    return fits(&nearest->conditions, rig, tolerance, err);
}
