/* The time from wanted weights to shifter codes, on calibrated arrays. */
#include <stdio.h>
#include <time.h>

#include "base/geometry.h"
#include "base/rng.h"
#include "calibration/shifter.h"

enum { BEAMS = 64, ROUNDS = 200 };

typedef void chooser(const br_shifter *shifter, const br_cf *wanted, br_code *codes);

static double microseconds(chooser *choose, const br_shifter *shifter, const br_cf *wanted,
                           size_t elements)
{
    br_code codes[BR_MAX_ELEMENTS];
    const clock_t start = clock();
    for (size_t i = 0; i < BEAMS * ROUNDS; i++)
        choose(shifter, wanted + i % BEAMS * elements, codes);
    return 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC / (BEAMS * ROUNDS);
}

int main(void)
{
    static const size_t sizes[][2] = {{16, 4096}, {64, 64}, {256, 64}, {1024, 64}};
    static br_cf wanted[BEAMS * 1024];
    br_rng rng = br_rng_stream(1, "bench");
    br_rng_add_noise(&rng, wanted, BR_COUNT(wanted), 1);
    puts("elements  states  nearest, us  best, us");
    for (size_t i = 0; i < BR_COUNT(sizes); i++) {
        const size_t elements = sizes[i][0], states = sizes[i][1];
        br_cf nominal[BR_MAX_STATES];
        br_table *table;
        br_shifter *shifter;
        br_error err;
        br_usual_nominal(states, states == 4096, nominal);
        if (br_table_create(elements, states, nominal, &table, &err))
            return 1;
        br_rng_add_noise(&rng, table->response, elements * states, 0.005f);
        if (br_shifter_create(table, &shifter, &err))
            return 1;
        printf("%8zu %7zu %12.2f %9.2f\n", elements, states,
               microseconds(br_shifter_nearest, shifter, wanted, elements),
               microseconds(br_shifter_best, shifter, wanted, elements));
        br_shifter_destroy(shifter);
        br_table_destroy(table);
    }
    return 0;
}
