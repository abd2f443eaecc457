/* The example pair of hosts on the real USRP driver, each with one chain. Their two twins share no
 * air, so this goes as far as calling: test_hosts.c closes the loop. */
#include <limits.h>
#include <stdlib.h>

#include "radio/module.h"
#include "tests/cli/program.h"
#include "tests/support/network.h"

static void the_examples_call_up_to_the_transmitters_limit(void **state)
{
    (void)state;
    assert_exit(beamrig("keys", "-o", test_scratch("keys")), 0);
    program_run tx = beamrig_start("run", test_source("examples/cart-tx.yaml"), "--json", "--key",
                                   test_scratch("keys/tx.key"), "--set=hosts.timeout=120",
                                   "--set=radio.args=type=beamrig,clock=virtual");
    const program_run rx =
        beamrig("run", test_source("examples/cart-rx.yaml"), "--key", test_scratch("keys/rx.key"),
                "--set=radio.args=type=beamrig,model=b210,clock=virtual", "--set=hosts.timeout=120",
                "-o", test_scratch("run"));
    tx = program_wait(tx);
    assert_exit(rx, 1);
    assert_contains(rx.err, "nothing is heard at the highest transmit gain allowed, 20 dB");
    assert_exit(tx, 0);
    assert_between(program_number(tx, "sweeps"), 32, 200);
    assert_near(program_number(tx, "highest_gain_db"), 20, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_examples_call_up_to_the_transmitters_limit),
    };
    test_isolate_network();
    char module[PATH_MAX];
    br_module_path("twin", module, sizeof module);
    setenv("UHD_MODULE_PATH", module, 1);
    return run_tests_in(tests);
}
