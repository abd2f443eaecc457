/* Counts the allocations of the whole process, those of its libraries included. */
#ifndef BR_TESTS_SUPPORT_ALLOCATIONS_H
#define BR_TESTS_SUPPORT_ALLOCATIONS_H

#include <stddef.h>

/* Only the difference between two calls means anything. */
size_t test_allocations(void);
size_t test_thread_allocations(void); /* of the calling thread alone */

#endif
