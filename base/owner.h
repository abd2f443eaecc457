/* From a driver table's member to the driver's own struct. */
#ifndef BR_BASE_OWNER_H
#define BR_BASE_OWNER_H

#include <stddef.h>

#define BR_OWNER(type, member, pointer) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#endif
