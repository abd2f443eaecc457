/* The units that a table's headings may name. */
#ifndef BR_FORMATS_UNITS_H
#define BR_FORMATS_UNITS_H

#include <stddef.h>

/* What a unit measures, and the unit that its values are converted to. These may be or-ed. */
typedef enum {
    BR_UNIT_PLAIN = 1 << 0,     /* a count, a label or a ratio */
    BR_UNIT_ANGLE = 1 << 1,     /* deg */
    BR_UNIT_LENGTH = 1 << 2,    /* m */
    BR_UNIT_TIME = 1 << 3,      /* s */
    BR_UNIT_FREQUENCY = 1 << 4, /* Hz */
    BR_UNIT_DECIBEL = 1 << 5,   /* dB, against any reference */
    BR_UNIT_VOLTAGE = 1 << 6,   /* V */
    BR_UNIT_POWER = 1 << 7,     /* W */
} br_dimension;

typedef struct {
    const char *spellings; /* with '|' between them */
    br_dimension dimension;
    double scale;
} br_unit;

/* In any letter case, and with any ASCII punctuation around it. NULL if it is not known. */
const br_unit *br_unit_find(const char *text);

/* The unit that a heading's last word names, as in "phase_deg" or "Phase (deg)", or NULL. */
const br_unit *br_unit_of_heading(const char *heading);

#endif
