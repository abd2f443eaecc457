#include "experiments/hosts/transmitter.h"

#include "experiments/hosts/keys.h"
#include "experiments/rig/hardware_settings.h"
#include "experiments/rig/rig.h"
#include "formats/json.h"
#include "radio/remote/client.h"

typedef struct {
    br_job *job;
    br_link_config link;
    br_hardware hardware;
    br_rig rig;
    br_control *control;
    br_remote_server *server;
    br_message request;
} session;

static br_status open_server(session *self, br_error *err)
{
    const br_devices *devices = &self->rig.devices;
    return br_remote_server_create(devices->radio, devices->arrays[BR_TX],
                                   self->link.max_tx_gain_db, &self->job->arena, &self->server,
                                   err);
}

/* The twin's lab is in the receiver's process, and is reached through the control link. */
static br_status reach_twin(session *self, br_error *err)
{
    const double timeout = self->hardware.hosts.timeout;
    const br_remote_client_config config = {
        .control = self->control, .wait_s = timeout, .timeout_s = timeout};
    br_remote_client *air;
    if (br_remote_client_create(&config, &self->job->arena, &air, err))
        return err->status;
    self->rig.devices = (br_devices){br_remote_client_radio(air), {br_remote_client_array(air)}};
    return open_server(self, err);
}

static br_status prepare(session *self, br_error *err)
{
    br_job *job = self->job;
    self->link = br_link_defaults();
    self->request.bytes = BR_NEW(&job->arena, unsigned char, BR_CONTROL_BYTES);
    if (br_arena_check(&job->arena, err) ||
        br_job_read(job, "link", &br_link_section, &self->link, err) ||
        br_hardware_read(job, &self->link, &self->hardware, err) ||
        br_hosts_open_control(job, &self->hardware.hosts, &self->control, err))
        return err->status;
    if (self->hardware.radio.driver &&
        (br_rig_open_hardware(job, &self->hardware, &self->rig, err) || open_server(self, err)))
        return err->status;
    br_note(job->monitor, "Waiting for the receiver on %s.", br_control_address(self->control));
    return BR_OK;
}

/* The receiver may train or load models between its greeting and its first sweep. */
static br_status await_request(session *self, br_error *err)
{
    const br_hosts_settings *hosts = &self->hardware.hosts;
    const bool has_sent = self->server && br_remote_server_tally(self->server)->sweeps;
    self->request = (br_message){.bytes = self->request.bytes};
    return br_control_receive(self->control, self->request.bytes, &self->request.size,
                              has_sent ? hosts->timeout : hosts->wait, err);
}

static br_status serve(session *self, br_error *err)
{
    while (!self->server || !br_remote_server_tally(self->server)->finished) {
        const br_message *reply;
        if (await_request(self, err) || (!self->server && reach_twin(self, err)))
            return err->status;
        if (br_remote_server_answer(self->server, &self->request, &reply, err)) {
            br_control_send(self->control, reply->bytes, reply->size, &(br_error){0});
            return err->status;
        }
        if (br_control_send(self->control, reply->bytes, reply->size, err) ||
            br_progress(self->job->monitor, "sending sweeps",
                        br_remote_server_tally(self->server)->sweeps, 0, err))
            return err->status;
    }
    return BR_OK;
}

static void summarise(const session *self)
{
    br_job *job = self->job;
    const br_served *tally = br_remote_server_tally(self->server);
    const char *origin = br_rig_origin(&self->rig);
    json_object_update_new(job->json, json_pack("{ss sI sI so}", "origin", origin, "sweeps",
                                                (json_int_t)tally->sweeps, "late_sweeps",
                                                (json_int_t)tally->missed, "highest_gain_db",
                                                br_json_real(tally->highest_gain_db)));
    br_job_print(job,
                 "origin\tsweeps sent\tasked for too late\thighest gain\n%s\t%zu\t%zu\t%g dB\n",
                 origin, tally->sweeps, tally->missed, tally->highest_gain_db);
    job->keep_result = true;
}

br_status br_run_transmitter(br_job *job, br_error *err)
{
    session self = {.job = job};
    const bool failed = prepare(&self, err) || serve(&self, err);
    if (self.server)
        summarise(&self);
    br_rig_close(&self.rig);
    br_control_close(self.control);
    return failed ? err->status : BR_OK;
}
