#include "twin/chips/phaser.h"

#include <stdlib.h>
#include <string.h>

#include "twin/chips/adar1000.h"

#define PRESCALER 4 /* the ADF4159 locks a quarter of the oscillator's frequency */
#define IN_TUNE 1e3 /* Hz; the twin's mixer passes all or nothing */
#define SYNTHESISER "iio:device100"
#define GPIO "iio:device101"

enum { FREQUENCY, POWERDOWN, RAMP_MODE, TR_LABEL, TR, VCTRL_1_LABEL, VCTRL_1, ATTRIBUTES };

/* With their values at boot. VCTRL_1 powers the oscillator and switches it to the mixers. */
static const struct {
    const char *path, *value;
} attributes[ATTRIBUTES] = {
    [FREQUENCY] = {SYNTHESISER " OUTPUT altvoltage0 frequency", "3000000000"},
    [POWERDOWN] = {SYNTHESISER " OUTPUT altvoltage0 powerdown", "0"},
    [RAMP_MODE] = {SYNTHESISER " OUTPUT altvoltage0 ramp_mode", "disabled"},
    [TR_LABEL] = {GPIO " OUTPUT voltage2 label", "TR"},
    [TR] = {GPIO " OUTPUT voltage2 raw", "0"},
    [VCTRL_1_LABEL] = {GPIO " OUTPUT voltage6 label", "VCTRL_1"},
    [VCTRL_1] = {GPIO " OUTPUT voltage6 raw", "0"},
};

struct br_phaser {
    char values[ATTRIBUTES][64];
};

/* The oscillator lies above the carrier, so the spectrum leaves the mixers mirrored. */
br_status br_phaser_power_up(br_chips *chips, br_error *err)
{
    chips->phaser = BR_NEW(&chips->arena, struct br_phaser, 1);
    if (br_arena_check(&chips->arena, err))
        return err->status;
    for (size_t i = 0; i < ATTRIBUTES; i++)
        br_phaser_write(chips, attributes[i].path, attributes[i].value);
    return br_lab_plant(chips->lab, (br_lab_fault){.kind = BR_PLANT_SWAPPED_IQ, .end = BR_RX}, err);
}

void br_phaser_describe(FILE *xml)
{
    fputs("<device id=\"" SYNTHESISER "\" name=\"adf4159\">"
          "<channel id=\"altvoltage0\" type=\"output\"><attribute name=\"frequency\"/>"
          "<attribute name=\"powerdown\"/><attribute name=\"ramp_mode\"/></channel></device>"
          "<device id=\"" GPIO "\" name=\"one-bit-adc-dac\">",
          xml);
    for (int channel = 2; channel <= 6; channel += 4)
        fprintf(xml,
                "<channel id=\"voltage%d\" type=\"output\"><attribute name=\"label\"/>"
                "<attribute name=\"raw\"/></channel>",
                channel);
    fputs("</device>", xml);
}

static char *find(const br_chips *chips, const char *path)
{
    for (size_t i = 0; chips->phaser && i < ATTRIBUTES; i++)
        if (!strncmp(path, attributes[i].path, strlen(attributes[i].path)))
            return chips->phaser->values[i];
    return NULL;
}

bool br_phaser_write(br_chips *chips, const char *path, const char *text)
{
    char *value = find(chips, path);
    if (value)
        snprintf(value, sizeof chips->phaser->values[0], "%s", text);
    return value != NULL;
}

const char *br_phaser_read(const br_chips *chips, const char *path)
{
    return find(chips, path);
}

static bool is_tuned(const br_chips *chips)
{
    const struct br_phaser *board = chips->phaser;
    const double oscillator = PRESCALER * strtod(board->values[FREQUENCY], NULL);
    const double mixed = oscillator - br_lab_configuration(chips->lab)->carrier;
    return !strcmp(board->values[VCTRL_1], "1") && !strcmp(board->values[POWERDOWN], "0") &&
           !strcmp(board->values[RAMP_MODE], "disabled") &&
           fabs(mixed - chips->config.intermediate) < IN_TUNE;
}

/* Each chip has an IF output of its own. A radio with one chain has its cable on the first. */
br_cf br_phaser_setting(br_chips *chips, size_t port)
{
    const bool cabled = port < BR_ADAR_PORTS * br_lab_configuration(chips->lab)->rx_chains;
    return cabled && is_tuned(chips) ? br_adar_setting(chips, port) : 0;
}
