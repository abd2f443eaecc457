#include "results/live/server.h"

#include <pthread.h>
#include <string.h>

#include "base/vector.h"
#include "calibration/pattern.h"
#include "formats/json.h"
#include "results/live/http.h"
#include "results/notes.h"
#include "results/run/tally.h"

#define HISTORY 240 /* frames */
#define ANGLES 361

/* What the page shows: the newest frame, and the recent and mean figures of a run. */
typedef struct {
    size_t frames, faulty, faults[BR_FAULT_KINDS];
    double bound, measured[BR_MAX_METHODS], simulated[BR_MAX_METHODS]; /* means */
    /* Rings, by frame count; NaN for a frame with a fault. */
    float pnr_db[HISTORY], bounds[HISTORY], rates[BR_MAX_METHODS][HISTORY];
    /* Of the last good frame. */
    br_cf symbols[BR_MAX_METHODS][BR_PAYLOAD_SHOWN];
    br_view_verdict verdict;
    br_cf *weights[BR_ENDS]; /* [methods][elements]; zeros where they are not known */
    int8_t *grid;            /* [site cells] of the last good view */
} page_state;

static size_t weight_count(const br_live_page_config *config, br_end end)
{
    return config->run.methods * br_elements(config->run.geometry[end]);
}

static size_t cell_count(const br_live_page_config *config)
{
    return config->site ? br_site_cells(config->site) : 0;
}

static void init_state(page_state *self, const br_live_page_config *config, br_arena *arena)
{
    *self = (page_state){.bound = NAN,
                         .verdict = BR_VIEW_NO_SCAN,
                         .grid = BR_NEW(arena, int8_t, cell_count(config))};
    for (size_t i = 0; i < config->run.methods; i++)
        self->measured[i] = self->simulated[i] = NAN;
    for (br_end end = 0; end < BR_ENDS; end++)
        self->weights[end] = BR_NEW(arena, br_cf, weight_count(config, end));
}

static void keep_beam_and_symbols(page_state *self, const br_live_page_config *config,
                                  const br_turn *turn, size_t method)
{
    if (turn->symbols)
        memcpy(self->symbols[method], turn->symbols, sizeof self->symbols[method]);
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t elements = br_elements(config->run.geometry[end]);
        if (turn->weights[end])
            memcpy(self->weights[end] + method * elements, turn->weights[end],
                   elements * sizeof(br_cf));
    }
}

static void add_frame(page_state *self, const br_live_page_config *config, const br_frame *frame,
                      const br_run_tally *tally)
{
    const br_view *view = config->view ? *config->view : NULL;
    const size_t at = self->frames++ % HISTORY;
    const bool good = !frame->faults;
    self->faulty = tally->frames - tally->grouping.frames;
    memcpy(self->faults, tally->faults, sizeof self->faults);
    self->bound = br_run_tally_value(tally, 0, "bound_rate");
    self->pnr_db[at] = good ? (float)br_db(frame->pnr) : NAN;
    self->bounds[at] = good ? (float)frame->bound : NAN;
    for (size_t i = 0; i < config->run.methods; i++) {
        self->measured[i] = br_run_tally_value(tally, i, "measured_rate");
        self->simulated[i] = br_run_tally_value(tally, i, "simulated_rate");
        self->rates[i][at] = good ? (float)frame->turns[i].rates.measured : NAN;
        if (good)
            keep_beam_and_symbols(self, config, &frame->turns[i], i);
    }
    self->verdict = view ? view->verdict : BR_VIEW_NO_SCAN;
    if (view && view->verdict == BR_VIEW_OK)
        memcpy(self->grid, view->grid, cell_count(config));
}

static void copy_state(page_state *to, const page_state *from, const br_live_page_config *config)
{
    memcpy(to, from, offsetof(page_state, weights));
    for (br_end end = 0; end < BR_ENDS; end++)
        memcpy(to->weights[end], from->weights[end], weight_count(config, end) * sizeof(br_cf));
    memcpy(to->grid, from->grid, cell_count(config));
}

static json_t *history_json(const page_state *self, const float *ring)
{
    json_t *list = json_array();
    for (size_t i = self->frames - br_min_size(self->frames, HISTORY); i < self->frames; i++)
        json_array_append_new(list, br_json_real(ring[i % HISTORY]));
    return list;
}

/* Gains in dB from -90 to 90 degrees; NULL where the weights are not known. */
static json_t *pattern_json(const page_state *self, const br_live_page_config *config,
                            size_t method, br_end end)
{
    const size_t elements = br_elements(config->run.geometry[end]);
    const br_cf *weights = self->weights[end] + method * elements;
    json_t *list = br_energy(weights, elements) > 0 ? json_array() : NULL;
    for (size_t i = 0; list && i < ANGLES; i++) {
        const double azimuth = BR_PI * ((double)i / (ANGLES - 1) - 0.5);
        json_array_append_new(
            list, br_json_real(br_pattern_db(config->run.geometry[end], weights, 1, azimuth)));
    }
    return list;
}

static json_t *method_json(const page_state *self, const br_live_page_config *config, size_t method)
{
    json_t *symbols = json_array();
    for (size_t i = 0; i < BR_PAYLOAD_SHOWN; i++)
        json_array_append_new(symbols,
                              json_pack("[oo]", br_json_real(crealf(self->symbols[method][i])),
                                        br_json_real(cimagf(self->symbols[method][i]))));
    return json_pack(
        "{so so so so so so* so*}", "name", br_json_text(config->run.names[method]), "measured",
        br_json_real(self->measured[method]), "simulated", br_json_real(self->simulated[method]),
        "rates", history_json(self, self->rates[method]), "symbols", symbols, "tx",
        pattern_json(self, config, method, BR_TX), "rx", pattern_json(self, config, method, BR_RX));
}

static json_t *lidar_json(const page_state *self, const br_site *site)
{
    json_t *cells = json_array();
    for (size_t i = 0; i < br_site_cells(site); i++)
        if (self->grid[i] != BR_CELL_EMPTY)
            json_array_append_new(cells, json_pack("[iii]", (int)(i / site->cells[1]),
                                                   (int)(i % site->cells[1]), self->grid[i]));
    return json_pack("{ss s[ii] s[ff] so}", "verdict", br_view_verdict_name(self->verdict), "size",
                     (int)site->cells[0], (int)site->cells[1], "cell_m", site->cell[0],
                     site->cell[1], "cells", cells);
}

static json_t *state_json(const page_state *self, const br_live_page_config *config)
{
    json_t *methods = json_array();
    for (size_t i = 0; i < config->run.methods; i++)
        json_array_append_new(methods, method_json(self, config, i));
    return json_pack("{ss sb sI sI so sf sf so so so so so*}", "origin", config->run.origin,
                     "emulated", config->emulated, "frames", (json_int_t)self->frames,
                     "faulty_frames", (json_int_t)self->faulty, "faults",
                     br_faults_json(self->faults), "pnr_db", config->run.pnr_db, "snr_db",
                     config->run.snr_db, "measured_pnr_db", history_json(self, self->pnr_db),
                     "bound", br_json_real(self->bound), "bounds", history_json(self, self->bounds),
                     "methods", methods, "lidar",
                     config->site ? lidar_json(self, config->site) : NULL);
}

/* Made from page.html by the build. */
extern const unsigned char br_live_html[];
extern const size_t br_live_html_size;

struct br_live_page {
    br_arena arena;
    br_live_page_config config;
    br_live_server server;
    br_run_columns columns;
    br_run_tally tally;
    page_state written, shared, read; /* the loop's, the one between, and the server's */
    pthread_mutex_t lock;             /* over `shared` */
};

static json_t *read_state(void *page)
{
    br_live_page *self = page;
    pthread_mutex_lock(&self->lock);
    copy_state(&self->read, &self->shared, &self->config);
    pthread_mutex_unlock(&self->lock);
    return state_json(&self->read, &self->config);
}

static br_status start(br_live_page *self, size_t port, br_error *err)
{
    init_state(&self->written, &self->config, &self->arena);
    init_state(&self->shared, &self->config, &self->arena);
    init_state(&self->read, &self->config, &self->arena);
    if (br_run_columns_init(&self->columns, &self->config.run, &self->arena, err) ||
        br_run_tally_init(&self->tally, &self->columns, &self->arena, err))
        return err->status;
    const br_live_content content = {br_live_html, br_live_html_size, read_state, .user = self};
    return br_live_server_start(&self->server, content, port, err);
}

br_status br_live_page_create(const br_live_page_config *config, size_t port, br_live_page **out,
                              br_error *err)
{
    br_live_page *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->config = *config;
    pthread_mutex_init(&self->lock, NULL);
    if (start(self, port, err)) {
        br_live_page_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_live_page_destroy(br_live_page *self)
{
    if (!self)
        return;
    br_live_server_stop(&self->server);
    pthread_mutex_destroy(&self->lock);
    br_arena_free(&self->arena);
}

size_t br_live_page_port(const br_live_page *self)
{
    return br_live_server_port(&self->server);
}

br_status br_live_page_on_frame(void *live_page, const br_frame *frame, br_error *err)
{
    (void)err;
    br_live_page *self = live_page;
    br_run_tally_add(&self->tally, frame);
    add_frame(&self->written, &self->config, frame, &self->tally);
    if (pthread_mutex_trylock(&self->lock))
        return BR_OK; /* the server is copying; the next frame brings this one along */
    copy_state(&self->shared, &self->written, &self->config);
    pthread_mutex_unlock(&self->lock);
    return BR_OK;
}
