#include "results/live/track.h"

#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "formats/json.h"
#include "results/live/http.h"
#include "results/track/report.h"

#define REFRESH_NS 100000000 /* of the host's time */

/* Made from track.html by the build. */
extern const unsigned char br_track_html[];
extern const size_t br_track_html_size;

typedef struct {
    br_track_results results; /* with the passes that are going on, and their histories */
    size_t number;            /* of the episode */
    br_episode episode;       /* its source is NULL if there is none */
} track_state;

struct br_track_page {
    br_arena arena;
    br_live_server server;
    const char *origin;
    int64_t shown_ns[BR_MAX_METHODS];
    track_state shared, read; /* the one that the loop writes, and the server's copy */
    pthread_mutex_t lock;     /* over `shared` */
};

static const track_state *read_state(br_track_page *self)
{
    br_track_history *histories = self->read.results.histories;
    pthread_mutex_lock(&self->lock);
    self->read = self->shared;
    memcpy(histories, self->shared.results.histories,
           self->shared.results.methods.count * sizeof *histories);
    pthread_mutex_unlock(&self->lock);
    self->read.results.histories = histories;
    return &self->read;
}

static json_t *history_json(const br_track_history *history)
{
    static const char *const names[BR_SERIES_COUNT] = {
        "time_s",     "rsrp_db", "snr_db",   "bound_snr_db", "rate",
        "bound_rate", "probes",  "outage_s", "tx",           "rx"};
    json_t *json = json_object();
    for (br_track_series series = 0; series < BR_SERIES_COUNT; series++) {
        json_t *list = json_array();
        for (size_t i = 0; i < history->count; i++)
            json_array_append_new(list, br_json_real(history->series[series][i]));
        json_object_set_new(json, names[series], list);
    }
    return json;
}

static json_t *scores_json(const br_track_page *self, const track_state *state)
{
    return json_pack("{ss sI so}", "origin", self->origin, "episode", (json_int_t)state->number,
                     "methods", br_track_results_json(&state->results));
}

static json_t *state_json(void *page)
{
    const track_state *state = read_state(page);
    const br_track_results *results = &state->results;
    json_t *json = scores_json(page, state);
    for (size_t i = 0; i < results->methods.count; i++)
        json_object_set_new(
            json_object_get(json_object_get(json, "methods"), results->methods.names[i]), "history",
            history_json(&results->histories[i]));
    return json;
}

static char *report_html(void *page)
{
    const track_state *state = read_state(page);
    json_t *scores = scores_json(page, state);
    char *html = br_track_report_so_far(&state->results, scores,
                                        state->episode.source ? &state->episode : NULL);
    json_decref(scores);
    return html;
}

static void init_state(track_state *state, const br_track_results *results, br_arena *arena)
{
    state->results.methods = results->methods;
    state->results.arrays = results->arrays;
    state->results.histories = BR_NEW(arena, br_track_history, results->methods.count);
}

br_status br_track_page_create(const br_track_results *results, const char *origin, size_t port,
                               br_track_page **out, br_error *err)
{
    br_track_page *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->origin = origin;
    pthread_mutex_init(&self->lock, NULL);
    init_state(&self->shared, results, &self->arena);
    init_state(&self->read, results, &self->arena);
    const br_live_content content = {br_track_html, br_track_html_size, state_json, report_html,
                                     self};
    if (br_arena_check(&self->arena, err) ||
        br_live_server_start(&self->server, content, port, err)) {
        br_track_page_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_track_page_destroy(br_track_page *self)
{
    if (!self)
        return;
    br_live_server_stop(&self->server);
    pthread_mutex_destroy(&self->lock);
    br_arena_free(&self->arena);
}

size_t br_track_page_port(const br_track_page *self)
{
    return br_live_server_port(&self->server);
}

static void show(void *page, const br_track_pass *pass, const br_track_tally *tally, bool last)
{
    br_track_page *self = page;
    const int64_t now = br_clock_ns();
    br_track_results *shown = &self->shared.results;
    if (last
            ? pthread_mutex_lock(&self->lock)
            : now - self->shown_ns[pass->method] < REFRESH_NS || pthread_mutex_trylock(&self->lock))
        return;
    self->shown_ns[pass->method] = now;
    for (size_t i = 0; pass->episode != self->shared.number && i < shown->methods.count; i++)
        shown->histories[i].count = 0;
    self->shared.number = pass->episode;
    self->shared.episode = pass->scenario ? *pass->scenario : (br_episode){0};
    shown->histories[pass->method] = pass->history;
    shown->totals[pass->method] = pass->results->totals[pass->method];
    br_track_pass_total(pass, tally, &shown->totals[pass->method]);
    pthread_mutex_unlock(&self->lock);
}

br_track_viewer br_track_page_viewer(br_track_page *self)
{
    return (br_track_viewer){show, self};
}
