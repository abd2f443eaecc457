#include "experiments/run/live.h"

br_status br_session_open_page(br_session *session, br_error *err)
{
    const br_job *job = session->job;
    const br_aperture *aperture = br_loop_aperture(session->loop);
    const br_watch_config config = {
        .origin = br_rig_origin(&session->rig),
        .emulated = session->emulated,
        .methods = session->lineup.count,
        .names = session->lineup.names,
        .geometry = {aperture->geometry[BR_TX], aperture->geometry[BR_RX]},
        .site = session->lookout ? br_lookout_site(session->lookout) : NULL,
        .pnr_db = job->common.pnr_db,
        .snr_db = job->common.snr_db,
    };
    if (br_watch_create(&config, session->settings.live_port, &session->watch, err))
        return br_job_blame(job, "run.live_port", err);
    br_note(job->monitor, "The live page is at http://127.0.0.1:%zu/",
            br_watch_port(session->watch));
    return BR_OK;
}
