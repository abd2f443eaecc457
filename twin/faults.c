#include "twin/faults.h"

#include <string.h>

const char *const br_lab_fault_names[] = {
    "none",   "swapped-iq",   "mirrored",      "conjugated", "permuted", "dead",      "weak",
    "silent", "chip-id",      "chip-unlocked", "unlocked",   "overflow", "underflow", "late",
    "noise",  "carrier-jump", "interference",  "fade",       NULL};

static bool acts(const br_lab_faults *faults, const br_lab_fault *fault, br_end end)
{
    return (end == BR_ENDS || fault->end == end) && faults->burst >= fault->first &&
           (fault->bursts == 0 || faults->burst - fault->first < fault->bursts);
}

const br_lab_fault *br_faults_find(const br_lab_faults *faults, br_lab_fault_kind kind, br_end end)
{
    for (const br_lab_fault *f = faults->planted; f < faults->planted + faults->count; f++)
        if (f->kind == kind && acts(faults, f, end))
            return f;
    return NULL;
}

double br_faults_carrier_jump(const br_lab_faults *faults)
{
    double hz = 0;
    for (const br_lab_fault *f = faults->planted; f < faults->planted + faults->count; f++)
        if (f->kind == BR_PLANT_CARRIER_JUMP && acts(faults, f, BR_ENDS))
            hz += f->hz;
    return hz;
}

double br_faults_fade(const br_lab_faults *faults)
{
    const br_lab_fault *fade = br_faults_find(faults, BR_PLANT_FADE, BR_ENDS);
    return fade ? br_db_to_amplitude(-fade->db) : 1;
}

static void exchange(br_cf *a, br_cf *b)
{
    const br_cf kept = *a;
    *a = *b;
    *b = kept;
}

static void miswire(const br_lab_fault *fault, br_geometry geometry, br_cf *weights)
{
    const size_t elements = br_elements(geometry);
    switch (fault->kind) {
    case BR_PLANT_MIRRORED:
        for (br_cf *row = weights; row < weights + elements; row += geometry.columns)
            for (size_t column = 0; column < geometry.columns / 2; column++)
                exchange(&row[column], &row[geometry.columns - 1 - column]);
        break;
    case BR_PLANT_CONJUGATED:
        for (size_t i = 0; i < elements; i++)
            weights[i] = conjf(weights[i]);
        break;
    case BR_PLANT_PERMUTED:
        exchange(&weights[fault->element], &weights[fault->other]);
        break;
    case BR_PLANT_DEAD:
        weights[fault->element] = 0;
        break;
    case BR_PLANT_WEAK:
        weights[fault->element] *= (float)br_db_to_amplitude(-fault->db);
        break;
    case BR_PLANT_SILENT:
        memset(weights, 0, elements * sizeof *weights);
        break;
    default:
        break;
    }
}

void br_faults_miswire(const br_lab_faults *faults, br_end end, br_geometry geometry,
                       br_cf *weights)
{
    for (const br_lab_fault *f = faults->planted; f < faults->planted + faults->count; f++)
        if (acts(faults, f, end))
            miswire(f, geometry, weights);
}
