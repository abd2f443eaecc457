#include "methods/onnx/statement.h"

#include <stdio.h>
#include <string.h>

#include "base/spelling.h"
#include "formats/json.h"

static const struct {
    const char *key, *choices[7];
} terms[BR_TERMS] = {
    [BR_LAYOUT] = {"layout", {"blocks", "pairs", "polar", "powers", "amplitudes", "db"}},
    [BR_SCALING] = {"scaling", {"power", "norm", "peak", "none"}},
    [BR_CONJUGATE] = {"conjugate", {"none", "input", "output", "both"}},
    [BR_OUTPUT] = {"output", {"weights", "weight-pairs", "phases", "turns", "scores"}},
    [BR_PHASE] = {"phase", {"any", "first"}},
};

size_t br_term_choices(br_term term)
{
    size_t count = 0;
    while (terms[term].choices[count])
        count++;
    return count;
}

/* Appends ",key=this|that". */
static void list_choices(br_term term, char *text, size_t size)
{
    snprintf(text + strlen(text), size - strlen(text), ",%s", terms[term].key);
    for (size_t i = 0; i < br_term_choices(term); i++)
        snprintf(text + strlen(text), size - strlen(text), "%c%s", i ? '|' : '=',
                 terms[term].choices[i]);
}

/* br_term_choices() if it is none. */
static size_t find_choice(br_term term, const char *text)
{
    size_t i = 0;
    while (terms[term].choices[i] && !br_same_name(terms[term].choices[i], text))
        i++;
    return i;
}

static void set_term(br_beam_model *model, br_term term, size_t choice)
{
    br_conventions *c = &model->conventions;
    const char **members[] = {&c->input_layout, &c->input_scaling, &c->input_conjugation,
                              &c->output_kind};
    if (term == BR_PHASE)
        br_set_detail(model, "phase", json_string(terms[term].choices[choice]));
    else
        *members[term] = terms[term].choices[choice];
}

void br_statement_write(const br_statement *statement, br_beam_model *model)
{
    for (br_term term = 0; term < BR_TERMS; term++)
        set_term(model, term, statement->choice[term]);
    br_set_detail(model, "gain", json_real(statement->gain));
}

br_status br_statement_read(const br_beam_model *model, br_statement *statement, br_error *err)
{
    const br_conventions *c = &model->conventions;
    const char *const stated[] = {c->input_layout, c->input_scaling, c->input_conjugation,
                                  c->output_kind, br_json_string(model->details, "phase", "any")};
    char missing[256] = "";
    statement->gain = br_json_number(model->details, "gain", 1);
    for (br_term term = 0; term < BR_TERMS; term++)
        if ((statement->choice[term] = find_choice(term, stated[term])) == br_term_choices(term))
            list_choices(term, missing, sizeof missing);
    if (*missing)
        return br_fail(err, BR_INPUT,
                       "%s does not say how it is to be read. Put one of each after its path: %s "
                       "(docs/guides/onnx.md); `beamrig validate` then checks them",
                       model->name, missing);
    return BR_OK;
}

void br_statement_text(const br_statement *statement, char *text, size_t size)
{
    *text = '\0';
    for (br_term term = 0; term < BR_TERMS; term++)
        if (term != BR_PHASE || statement->choice[term] != BR_ANY_PHASE)
            snprintf(text + strlen(text), size - strlen(text), "%s%s=%s", term ? "," : "",
                     terms[term].key, terms[term].choices[statement->choice[term]]);
    if (statement->gain != 1)
        snprintf(text + strlen(text), size - strlen(text), ",gain=%g", statement->gain);
}

br_status br_statement_parse(br_spec *options, br_beam_model *model, br_error *err)
{
    for (br_term term = 0; term < BR_TERMS; term++) {
        const char *text = br_spec_text(options, terms[term].key);
        char choices[128] = "";
        list_choices(term, choices, sizeof choices);
        if (text && find_choice(term, text) == br_term_choices(term))
            return br_fail(err, BR_INPUT, "'%s' is not one of %s", text, choices + 1);
        if (text)
            set_term(model, term, find_choice(term, text));
    }
    double gain = br_json_number(model->details, "gain", 1);
    if (br_spec_number(options, "gain", "times", 1e-18, 1e18, &gain, err) ||
        br_stated_beams_parse(options, model, err) || br_spec_finish(options, err))
        return err->status;
    br_set_detail(model, "gain", json_real(gain));
    if (br_stated_probe_count(model, 0) && !*model->conventions.input_conjugation)
        set_term(model, BR_CONJUGATE, 0); /* its beams are stated as they are sent */
    return BR_OK;
}
