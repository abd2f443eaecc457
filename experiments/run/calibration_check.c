/* Refuses a calibration file that the air contradicts. */
#include "experiments/run/setup.h"

#include "hil/sounders/live.h"
#include "hil/table_check.h"

#define LOOKS 3
#define MOST_LOOKS 16    /* where each has another user */
#define ANY_TABLE_DB 3.0 /* who allows such a loss wants no check */

static bool is_undecided(const br_setup *setup, const br_table_evidence ends[BR_ENDS])
{
    for (br_end end = 0; end < BR_ENDS; end++)
        if (setup->calibration.shifters[end] && ends[end].smooth + ends[end].scrambled < LOOKS)
            return true;
    return false;
}

br_status br_setup_check_calibration(br_setup *setup, br_error *err)
{
    const br_calibration_setup *settings = &setup->calibration.settings;
    if (!settings->use.file || setup->player || settings->procedure.max_loss_db >= ANY_TABLE_DB)
        return BR_OK;
    br_live_sounder *live = br_live_sounder_of(setup->sounder);
    br_table_evidence ends[BR_ENDS] = {0};
    const size_t looks = setup->rig.lab ? MOST_LOOKS : LOOKS;
    for (size_t i = 0; i < looks && is_undecided(setup, ends); i++)
        if (br_setup_advance(setup, i, &(br_frame){0}, &(bool){0}, err) ||
            br_table_look(&live->survey, &live->steering, ends, err))
            return err->status;
    for (br_end end = 0; end < BR_ENDS; end++)
        if (br_table_misfit(&ends[end]))
            return br_fail(
                err, BR_INPUT,
                "the calibration %s does not fit the %s array on the air: %s. It may be "
                "another unit's; calibrate again, or set calibrate.max_loss=%g to use it "
                "all the same",
                settings->use.file, br_end_names[end], br_table_misfit(&ends[end]), ANY_TABLE_DB);
    return BR_OK;
}
