/* YAML as a tree of text whose nodes remember where they were written. */
#ifndef BR_FORMATS_YAML_H
#define BR_FORMATS_YAML_H

#include <stdio.h>

#include "base/arena.h"

#define BR_YAML_MAX_BYTES (4 << 20) /* of a file, and of its text once aliases are expanded */
#define BR_YAML_MAX_NODES 100000    /* once aliases are expanded */
#define BR_YAML_MAX_DEPTH 32

typedef enum { BR_YAML_NULL, BR_YAML_TEXT, BR_YAML_LIST, BR_YAML_MAP } br_yaml_kind;

typedef struct br_yaml {
    br_yaml_kind kind;
    const char *key;    /* in a map */
    const char *text;   /* of BR_YAML_TEXT */
    const char *origin; /* a file's name, or a flag's */
    size_t line;        /* from 1; 0 outside a file */
    size_t count;       /* of children */
    struct br_yaml *first, *last, *next;
} br_yaml;

/* The tree lives in the arena. An empty document is a BR_YAML_NULL. Aliases become copies, and a
 * merge key (<<) adds the entries that its map lacks. Duplicate keys are kept. */
br_status br_yaml_read(const char *path, br_arena *arena, br_yaml **root, br_error *err);
br_status br_yaml_parse(const char *text, const char *origin, br_arena *arena, br_yaml **root,
                        br_error *err);

br_status br_yaml_write(const br_yaml *root, FILE *file, br_error *err);

/* A childless node with the origin and line of `place`, which may be NULL. NULL if memory fails. */
br_yaml *br_yaml_new(br_arena *arena, br_yaml_kind kind, const br_yaml *place);
void br_yaml_append(br_yaml *parent, br_yaml *child);
br_yaml *br_yaml_find(const br_yaml *map, const char *key);

/* Puts "FILE:LINE: " or the flag's name before the message. Returns the status. */
br_status br_yaml_blame(const br_yaml *node, br_error *err);

#endif
