/* A section of the settings is a plain struct and a table of its fields:
 *
 *     static const br_field fields[] = {
 *         {"frames", BR_SIZE(br_run_settings, frames), "200", "to run", .low = 1, .high = 1e9},
 *         {"carrier", BR_NUMBER(br_run_settings, carrier), NULL, "RF carrier", .unit = "Hz"},
 *         {"curve", BR_NUMBERS(br_run_settings, curve), "[0, 10]", "SNR points", .unit = "dB"},
 *     };
 *     const br_section br_run_section = BR_SECTION(br_run_settings, fields);
 *
 * experiments/sections.c gives each section its prefix, and a job reads it with br_job_read(). */
#ifndef BR_CONFIG_SCHEMA_H
#define BR_CONFIG_SCHEMA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/geometry.h"

typedef enum {
    BR_FIELD_BOOL,
    BR_FIELD_SIZE,
    BR_FIELD_SEED,
    BR_FIELD_NUMBER,
    BR_FIELD_DEGREES,
    BR_FIELD_CHOICE,
    BR_FIELD_GEOMETRY,
    BR_FIELD_TEXT,
    BR_FIELD_PATH,
    BR_FIELD_SOURCE, /* a path and its options, or scene:NAME */
    BR_FIELD_METHOD, /* NAME or NAME=PATH */
    BR_FIELD_SIZE_OR_PATH,
    BR_FIELD_RECORD,
} br_field_type;

typedef struct br_section br_section;

typedef struct {
    const char *key; /* may hold dots, except inside a list of records */
    struct {
        br_field_type type;
        size_t offset;
        bool list;
    } member;
    const char *fallback; /* the default; with NULL, an unset key leaves the member as it was */
    const char *help;
    const char *unit;           /* Hz, s, m and V take SI prefixes */
    double low, high;           /* as typed, so degrees for an angle; both 0 allow any value */
    const char *const *choices; /* ends with NULL */
    const br_section *section;  /* of a record */
    const char *after;          /* in a section with parts: the key to list this one after */
    const char *only_for;       /* there too: whom it is for, to tell those who choose another */
    bool transient;             /* cannot change a result, so stays out of a saved configuration */
} br_field;

struct br_section {
    const br_field *fields;
    size_t count;
    size_t size; /* of the struct */

    /* In place of fields: the sections of alternatives, such as drivers, with NULL after the last.
     * A key that several have is listed and checked as the first declares it. */
    const br_section *(*part)(size_t index);

    const void *method_options; /* the table that a method's keys were made from, or NULL */
};

#define BR_SECTION(type, fields)                                                                   \
    {                                                                                              \
        fields, BR_COUNT(fields), sizeof(type), NULL, NULL                                         \
    }
#define BR_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Lists. One that was read from settings has a zeroed item after its last. */
typedef struct {
    size_t count;
    const size_t *items;
} br_sizes;

typedef struct {
    size_t count;
    const double *items;
} br_numbers;

typedef struct {
    size_t count;
    const char *const *items;
} br_texts;

typedef struct {
    size_t count;
    const void *items; /* structs of the field's section, zero where a key has no value */
} br_records;

/* A member of the wrong C type does not compile. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type's name cannot be put in parentheses
#define BR_MEMBER(kind, list, ctype, type, name)                                                   \
    .member = {kind, _Generic(((type *)0)->name, ctype : offsetof(type, name)), list}
// NOLINTEND(bugprone-macro-parentheses)

#define BR_BOOL(type, name) BR_MEMBER(BR_FIELD_BOOL, false, bool, type, name)
#define BR_SIZE(type, name) BR_MEMBER(BR_FIELD_SIZE, false, size_t, type, name)
#define BR_SEED(type, name) BR_MEMBER(BR_FIELD_SEED, false, uint64_t, type, name)
#define BR_NUMBER(type, name) BR_MEMBER(BR_FIELD_NUMBER, false, double, type, name)
/* Typed in degrees, stored in radians. */
#define BR_DEGREES(type, name) BR_MEMBER(BR_FIELD_DEGREES, false, double, type, name)
/* An enum or unsigned: the index in `choices`. */
#define BR_CHOICE(type, name) BR_MEMBER(BR_FIELD_CHOICE, false, unsigned, type, name)
/* Sets columns and rows. The spacing becomes half a wave if it was 0. */
#define BR_GEOMETRY(type, name) BR_MEMBER(BR_FIELD_GEOMETRY, false, br_geometry, type, name)
#define BR_TEXT(type, name) BR_MEMBER(BR_FIELD_TEXT, false, const char *, type, name)
/* Made absolute, from the YAML file's folder or else the working folder. */
#define BR_PATH(type, name) BR_MEMBER(BR_FIELD_PATH, false, const char *, type, name)
/* As text: a whole number within the field's range, or else a path and its options. */
#define BR_SIZE_OR_PATH(type, name)                                                                \
    BR_MEMBER(BR_FIELD_SIZE_OR_PATH, false, const char *, type, name)
/* A nested struct, described by `section`. Its keys follow this one and a dot. */
#define BR_RECORD(type, name) .member = {BR_FIELD_RECORD, offsetof(type, name), false}

#define BR_SIZES(type, name) BR_MEMBER(BR_FIELD_SIZE, true, br_sizes, type, name)
#define BR_NUMBERS(type, name) BR_MEMBER(BR_FIELD_NUMBER, true, br_numbers, type, name)
#define BR_ANGLES(type, name) BR_MEMBER(BR_FIELD_DEGREES, true, br_numbers, type, name)
#define BR_TEXTS(type, name) BR_MEMBER(BR_FIELD_TEXT, true, br_texts, type, name)
#define BR_PATHS(type, name) BR_MEMBER(BR_FIELD_PATH, true, br_texts, type, name)
#define BR_SOURCES(type, name) BR_MEMBER(BR_FIELD_SOURCE, true, br_texts, type, name)
#define BR_METHODS(type, name) BR_MEMBER(BR_FIELD_METHOD, true, br_texts, type, name)
#define BR_RECORDS(type, name) BR_MEMBER(BR_FIELD_RECORD, true, br_records, type, name)

/* ---- The tables that settings are made from; each ends with a zeroed row ---- */

typedef struct {
    const char *prefix; /* "" for top-level keys */
    const br_section *section;
} br_mount;

typedef struct {
    const char *job, *key, *fallback;
} br_job_default;

#endif
