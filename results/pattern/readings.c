#include "results/pattern/readings.h"

#include <string.h>

#include "formats/npz.h"

#define MOST_VALUES ((size_t)1 << 24)
#define DOUBLES(type) (sizeof(type) / sizeof(double))

br_status br_pattern_readings_init(br_pattern_readings *self, br_angle_grid grid, size_t beams,
                                   size_t elements, br_arena *arena, br_error *err)
{
    const size_t angles = grid.columns * grid.rows;
    if (angles * beams > MOST_VALUES)
        return br_fail(err, BR_INPUT, "%zu angles of %zu beams are past the limit of %zu gains",
                       angles, beams, MOST_VALUES);
    *self = (br_pattern_readings){.arena = arena,
                                  .grid = grid,
                                  .angles = angles,
                                  .beams = beams,
                                  .elements = elements,
                                  .records = BR_NEW(arena, br_angle_record, angles),
                                  .power = BR_NEW(arena, double, angles *beams),
                                  .responses = BR_NEW(arena, br_cf, angles * elements),
                                  .visits = BR_NEW(arena, br_reference_visit, angles + 2)};
    return br_arena_check(arena, err);
}

void br_pattern_readings_add(br_pattern_readings *self, size_t angle, double time_s,
                             const br_pattern_reading *reading)
{
    self->records[angle] =
        (br_angle_record){reading->faults ? 0 : time_s, reading->floor, reading->faults};
    memcpy(self->power + angle * self->beams, reading->power, self->beams * sizeof(double));
    memcpy(self->responses + angle * self->elements, reading->elements,
           self->elements * sizeof(br_cf));
}

void br_pattern_readings_visit(br_pattern_readings *self, br_reference_visit visit)
{
    self->visits[self->visit_count++] = visit;
}

size_t br_pattern_readings_done(const br_pattern_readings *self)
{
    size_t done = 0;
    for (size_t angle = 0; angle < self->angles; angle++)
        done += self->records[angle].time_s > 0;
    return done;
}

double br_pattern_readings_last_time(const br_pattern_readings *self)
{
    double last = self->visit_count ? self->visits[self->visit_count - 1].time_s : 0;
    for (size_t angle = 0; angle < self->angles; angle++)
        last = fmax(last, self->records[angle].time_s);
    return last;
}

double br_pattern_level_at(const br_pattern_readings *self, double time_s)
{
    const br_reference_visit *end = self->visits + self->visit_count, *before = self->visits;
    while (before + 1 < end && before[1].time_s <= time_s)
        before++;
    const br_reference_visit *other = before + 1;
    if (other == end || other->first != 0) {
        if (before->first != 0 || before == self->visits)
            return before->level;
        other = before - 1;
    }
    return before->level * pow(other->level / before->level,
                               (time_s - before->time_s) / (other->time_s - before->time_s));
}

enum { DIGEST, VISITS, GAINS, RECORDS, POWER, RESPONSES, PARTS };

static void list_parts(const br_pattern_readings *self, uint64_t *digest, double gains[3],
                       br_named_tensor parts[PARTS])
{
    const size_t angles = self->angles, visits = self->visit_count;
    const br_named_tensor all[PARTS] = {
        {"digest", {BR_U64, 1, {1}, digest}},
        {"visits", {BR_F64, 2, {visits, DOUBLES(br_reference_visit)}, self->visits}},
        {"gains", {BR_F64, 1, {3}, gains}},
        {"records", {BR_F64, 2, {angles, DOUBLES(br_angle_record)}, self->records}},
        {"power", {BR_F64, 2, {angles, self->beams}, self->power}},
        {"responses", {BR_C64, 2, {angles, self->elements}, self->responses}},
    };
    memcpy(parts, all, sizeof all);
}

static br_status write_checkpoint(const void *state, const char *path, br_error *err)
{
    const br_pattern_readings *self = state;
    br_named_tensor parts[PARTS];
    uint64_t digest = self->digest;
    double gains[] = {self->gains.tx_gain_db, self->gains.drive_db, (double)self->gains.far_beam};
    list_parts(self, &digest, gains, parts);
    return br_npz_write(path, parts, PARTS, err);
}

static br_status read_part(br_pattern_readings *self, const char *path, br_named_tensor *part,
                           br_error *err)
{
    br_tensor stored = {0}, *wanted = &part->tensor;
    if (br_npz_read(path, part->name, &stored, err))
        return err->status;
    if (wanted->data == self->visits) {
        self->visit_count = wanted->shape[0] =
            br_tensor_count(&stored) / DOUBLES(br_reference_visit);
        wanted->data = self->visits =
            BR_NEW(self->arena, br_reference_visit, self->visit_count + self->angles + 2);
    }
    const size_t bytes = br_tensor_bytes(wanted);
    const bool fits = stored.dtype == wanted->dtype && br_tensor_bytes(&stored) == bytes;
    if (fits && wanted->data && bytes)
        memcpy(wanted->data, stored.data, bytes);
    br_tensor_free(&stored);
    if (!fits)
        return br_fail(err, BR_INPUT, "%s is damaged; start again with --overwrite", path);
    return br_arena_check(self->arena, err);
}

static br_status read_checkpoint(void *state, const char *path, bool *matches, br_error *err)
{
    br_pattern_readings *self = state;
    br_named_tensor parts[PARTS];
    uint64_t digest = 0;
    double gains[3] = {0};
    list_parts(self, &digest, gains, parts);
    for (size_t i = 0; i < PARTS && (i == DIGEST || *matches); i++) {
        if (read_part(self, path, &parts[i], err))
            return err->status;
        *matches = digest == self->digest;
    }
    self->gains = (br_pattern_gains){gains[0], gains[1], (size_t)br_clamp(gains[2], 0, 1e9)};
    return BR_OK;
}

const br_checkpoint_format br_pattern_checkpoint = {
    .read = read_checkpoint,
    .write = write_checkpoint,
    .mismatch = "is from a pattern with other settings: repeat the interrupted command, choose "
                "another folder, or add --overwrite",
    .slack = 10,
};
