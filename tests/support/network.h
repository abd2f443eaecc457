/* For tests that load libuhd, whose search for devices broadcasts. */
#ifndef BR_TESTS_SUPPORT_NETWORK_H
#define BR_TESTS_SUPPORT_NETWORK_H

/* Moves the program and its children to a network with only loopback. Call it first in main(). If
 * the system does not allow that, the program ends as skipped. */
void test_isolate_network(void);

#endif
