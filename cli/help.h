/* Help, made from the command table and the settings' own descriptions. */
#ifndef BR_CLI_HELP_H
#define BR_CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

#define CLI_TAGLINE "closes the loop of a mmWave testbed: sound, choose a beam, send, measure"

typedef struct {
    char term[64];   /* "-o, --output DIR" */
    char text[1024]; /* with the choices and the default */
    bool common;     /* every command has it */
} cli_entry;

/* Describes a command's operands and then its flags. False past the last. */
bool cli_entry_at(const cli_command *command, const br_settings *settings, size_t index,
                  cli_entry *entry);

/* "beamrig run [FILE.yaml] -o DIR [flags]", with no newline. */
void cli_print_usage(const cli_command *command, FILE *out);

void cli_print_overview(FILE *out);
void cli_print_help(const cli_command *command, const br_settings *settings);

#endif
