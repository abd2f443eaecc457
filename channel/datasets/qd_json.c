/* qdOutput.json: an object for each pair of arrays, one after another, with fields [step][ray]. */
#include <string.h>

#include "channel/datasets/qd.h"
#include "formats/json.h"

static const char *const keys[BR_QD_FIELDS] = {"Delay", "Gain",  "Phase", "AODEL",
                                               "AODAZ", "AOAEL", "AOAAZ"};

/* MATLAB writes a list of one as its only item. */
static size_t length_of(const json_t *list)
{
    return json_is_array(list) ? json_array_size(list) : json_is_number(list);
}

static const json_t *item_of(const json_t *list, size_t index)
{
    return json_is_array(list) ? json_array_get(list, index) : list;
}

static br_status read_step(br_qd *self, const json_t *link, size_t step, br_error *err)
{
    const size_t count = length_of(item_of(json_object_get(link, keys[0]), step));
    if (count > BR_QD_MAX_RAYS)
        return br_fail(err, BR_INPUT, "step %zu has more than %d rays", step, BR_QD_MAX_RAYS);
    for (size_t field = 0; field < BR_QD_FIELDS; field++) {
        const json_t *values = item_of(json_object_get(link, keys[field]), step);
        if (length_of(values) != count)
            return br_fail(err, BR_INPUT, "step %zu has %zu values of Delay, but %zu of %s", step,
                           count, length_of(values), keys[field]);
        for (size_t ray = 0; ray < count; ray++) {
            const json_t *value = item_of(values, ray);
            if (!json_is_number(value) && !json_is_null(value))
                return br_fail(err, BR_INPUT, "a %s of step %zu is not a number", keys[field],
                               step);
            self->rays[ray][field] = json_is_null(value) ? NAN : json_number_value(value);
        }
    }
    return br_qd_add_step(self, count, err);
}

static br_status read_link(br_qd *self, const json_t *link, br_error *err)
{
    const size_t steps = length_of(json_object_get(link, keys[0]));
    for (size_t field = 0; field < BR_QD_FIELDS; field++)
        if (!steps || length_of(json_object_get(link, keys[field])) != steps)
            return br_fail(err, BR_INPUT, "the link lacks a list of %s for each step", keys[field]);
    for (size_t step = 0; step < steps; step++)
        if (read_step(self, link, step, err))
            return err->status;
    return BR_OK;
}

br_status br_qd_parse_json(br_qd *self, const char *text, br_error *err)
{
    const char *end = text + strlen(text);
    size_t pairs = 0;
    for (size_t number = 1; *(text += strspn(text, " \t\n")); number++) {
        json_error_t problem;
        json_t *link = json_loadb(text, (size_t)(end - text),
                                  JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &problem);
        if (!link)
            return br_fail(err, BR_INPUT, "link %zu is damaged or cut short: %s", number,
                           problem.text);
        text += problem.position;
        const bool wanted = br_json_number(link, "TX", -1) == (double)self->nodes[BR_TX] &&
                            br_json_number(link, "RX", -1) == (double)self->nodes[BR_RX] &&
                            pairs++ == self->pair;
        const br_status status = wanted ? read_link(self, link, err) : BR_OK;
        json_decref(link);
        if (wanted)
            return status;
    }
    if (pairs)
        return br_fail(err, BR_INPUT, "pair= can be 0 to %zu for these nodes", pairs - 1);
    return br_fail(err, BR_INPUT, "has no link from node %zu to node %zu; tx= and rx= choose them",
                   self->nodes[BR_TX], self->nodes[BR_RX]);
}
