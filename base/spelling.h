/* Names as people type them: in any letter case, with '-', '_' or a space between words. */
#ifndef BR_BASE_SPELLING_H
#define BR_BASE_SPELLING_H

#include <stdbool.h>
#include <stddef.h>

bool br_same_name(const char *a, const char *b);

/* Finds the name that a mistyped word was meant to be. Start with {.word = ...} and offer each. */
typedef struct {
    const char *word;
    const char *best; /* NULL while no name is near */
    size_t distance;
} br_nearest;

void br_nearest_offer(br_nearest *nearest, const char *name);

/* Adds a name to a list for a message, such as "ls, omp". What does not fit is cut off. */
void br_list_name(char *list, size_t capacity, const char *name);

#endif
