#include "experiments/pattern/turntable.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "transport/program.h"

#define AZIMUTH "{azimuth}"
#define ELEVATION "{elevation}"

#define S br_turntable_settings

static const br_field fields[] = {
    {"command", BR_TEXTS(S, command), NULL,
     "a program and its arguments, which ends once the turntable is at " AZIMUTH " and " ELEVATION},
    {"port", BR_TEXT(S, port), NULL, "the serial port of a turntable"},
    {"baud", BR_SIZE(S, baud), "115200", "baud rate of the turntable's port", .low = 50,
     .high = 4e6},
    {"lines", BR_TEXTS(S, lines), NULL,
     "lines to send to the turntable for each move, with " AZIMUTH " and " ELEVATION
     "; unset, the angles alone"},
    {"silent", BR_BOOL(S, silent), "false",
     "the turntable does not answer each line with ok or done, so turntable.settle must cover a "
     "move"},
    {"wake", BR_NUMBER(S, wake), "2",
     "time to wait for a board that restarts when its port is opened", .unit = "s", .high = 60},
    {"prompt", BR_BOOL(S, prompt), "false",
     "ask a person to turn the array; hardware with no turntable does so anyway"},
    {"settle", BR_NUMBER(S, settle), "0.5", "the wait after a turntable's move", .unit = "s",
     .high = 600},
    {"timeout", BR_NUMBER(S, timeout), "60", "the longest that a move may take", .unit = "s",
     .low = 0.01, .high = 3600},
};

const br_section br_turntable_section = BR_SECTION(S, fields);

static bool mentions(br_texts texts, const char *field)
{
    for (size_t i = 0; i < texts.count; i++)
        if (strstr(texts.items[i], field))
            return true;
    return false;
}

static bool has_fields(br_texts texts)
{
    return mentions(texts, AZIMUTH) || mentions(texts, ELEVATION);
}

static const char *with_angles(br_arena *arena, const char *text, const char *azimuth,
                               const char *elevation)
{
    const char *const angles[][2] = {{AZIMUTH, azimuth}, {ELEVATION, elevation}};
    return br_fill_in(arena, text, angles, BR_COUNT(angles));
}

static br_status settle(const br_turntable *self, double seconds, br_error *err)
{
    for (const int64_t start = br_clock_ns(); br_seconds_since(start) < seconds;) {
        if (br_should_stop(self->job->monitor))
            return br_fail(err, BR_STOPPED, "stopped");
        br_sleep(fmin(seconds, 0.02));
    }
    return BR_OK;
}

static br_status run_program(br_turntable *self, const char *azimuth, const char *elevation,
                             br_arena *arena, br_error *err)
{
    const br_texts words = self->settings.command;
    const char **argv = BR_NEW(arena, const char *, words.count + 3);
    for (size_t i = 0; argv && i < words.count; i++)
        argv[i] = with_angles(arena, words.items[i], azimuth, elevation);
    if (br_arena_check(arena, err))
        return err->status;
    if (!has_fields(words)) {
        argv[words.count] = azimuth;
        argv[words.count + 1] = self->tilts ? elevation : NULL;
    }
    if (br_program_run(argv, self->settings.timeout, self->job->monitor, err))
        return err->status;
    return settle(self, self->settings.settle, err);
}

static bool is_done(const char *line)
{
    return !strncasecmp(line, "ok", 2) || !strncasecmp(line, "done", 4);
}

static bool is_answer(const char *line)
{
    return is_done(line) || !strncasecmp(line, "err", 3) || !strncasecmp(line, "alarm", 5);
}

static br_status send_lines(br_turntable *self, const char *azimuth, const char *elevation,
                            br_arena *arena, br_error *err)
{
    const br_turntable_settings *s = &self->settings;
    const char *const plain = self->tilts ? AZIMUTH " " ELEVATION : AZIMUTH;
    const br_texts lines = s->lines.count ? s->lines : (br_texts){1, &plain};
    for (size_t i = 0; i < lines.count; i++) {
        const char *text = with_angles(arena, lines.items[i], azimuth, elevation);
        const char *request = text ? br_arena_printf(arena, "%s\n", text) : NULL;
        if (br_arena_check(arena, err) || !request ||
            (s->silent
                 ? br_stream_write(self->line.stream, request, strlen(request), s->timeout, err)
                 : br_dialogue_ask(&self->line, request, is_answer, err)))
            return err->status;
        if (!s->silent && !is_done(self->line.reply))
            return br_fail(err, BR_DEVICE, "%s answers '%.100s' to '%.100s'", s->port,
                           self->line.reply, text);
    }
    return settle(self, s->settle, err);
}

static br_status ask_person(br_turntable *self, const char *azimuth, const char *elevation,
                            br_arena *arena, br_error *err)
{
    const br_monitor *monitor = self->job->monitor;
    const char *request = with_angles(arena,
                                      self->tilts ? "Turn the array to an azimuth of " AZIMUTH
                                                    "° and an elevation of " ELEVATION "°."
                                                  : "Turn the array to " AZIMUTH "°.",
                                      azimuth, elevation);
    if (br_arena_check(arena, err))
        return err->status;
    return monitor->confirm(monitor->user, request) ? BR_OK : br_fail(err, BR_STOPPED, "stopped");
}

/* Angles that never reach the turntable would give one direction's gains under all their names. */
static br_status check_fields(const br_turntable *self, br_error *err)
{
    const br_turntable_settings *s = &self->settings;
    const br_texts texts = s->port ? s->lines : s->command;
    if (!texts.count || (!s->port && !has_fields(texts)) ||
        (mentions(texts, AZIMUTH) && (!self->tilts || mentions(texts, ELEVATION))))
        return BR_OK;
    br_error_set(err, BR_INPUT, "it must hold " AZIMUTH "%s", self->tilts ? " and " ELEVATION : "");
    return br_job_blame(self->job, s->port ? "turntable.lines" : "turntable.command", err);
}

static br_status open_line(br_turntable *self, br_error *err)
{
    const br_turntable_settings *s = &self->settings;
    self->move = send_lines;
    self->line.timeout = s->timeout;
    if (br_stream_open_serial(s->port, (int)s->baud, &self->line.stream, err))
        return br_job_blame(self->job, "turntable.port", err);
    if (settle(self, s->wake, err))
        return err->status;
    br_stream_discard(self->line.stream);
    return BR_OK;
}

br_status br_turntable_open(br_job *job, const char *origin, bool rehearsed, bool tilts,
                            br_turntable *self, br_error *err)
{
    const br_turntable_settings *s = &self->settings;
    *self = (br_turntable){.job = job, .tilts = tilts};
    if (br_job_read(job, "turntable", &br_turntable_section, &self->settings, err))
        return err->status;
    if ((s->command.count > 0) + (s->port != NULL) + s->prompt > 1)
        return br_fail(err, BR_INPUT,
                       "give only one of turntable.command, turntable.port and turntable.prompt");
    if (check_fields(self, err))
        return err->status;
    if (rehearsed && !s->prompt)
        return BR_OK;
    if (s->port)
        return open_line(self, err);
    if (s->command.count) {
        self->move = run_program;
        return br_program_check(s->command.items[0], err)
                   ? br_job_blame(job, "turntable.command", err)
                   : BR_OK;
    }
    if (!s->prompt && strcmp(origin, "hardware") != 0)
        return BR_OK;
    self->move = ask_person;
    if (job->monitor && job->monitor->confirm)
        return BR_OK;
    return br_fail(err, BR_INPUT,
                   "there is nobody to turn the array; give turntable.command or turntable.port");
}

void br_turntable_close(br_turntable *self)
{
    if (self->line.stream)
        br_stream_close(self->line.stream);
    self->line.stream = NULL;
}

br_status br_turntable_move(br_turntable *self, double azimuth_deg, double elevation_deg,
                            br_error *err)
{
    if (!self->move)
        return BR_OK;
    char azimuth[32], elevation[32];
    snprintf(azimuth, sizeof azimuth, "%.9g", azimuth_deg + 0.0); /* not -0 */
    snprintf(elevation, sizeof elevation, "%.9g", elevation_deg + 0.0);
    br_arena arena = {0};
    const br_status status = self->move(self, azimuth, elevation, &arena, err);
    br_arena_free(&arena);
    if (!status || status == BR_STOPPED)
        return status;
    return br_error_prefix(err, "turning to %s°", azimuth);
}
