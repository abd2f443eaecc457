/* A command is a job, and the flags and operands that set its keys. Help, the manual page and shell
 * completion are all made from these tables. */
#ifndef BR_CLI_COMMAND_H
#define BR_CLI_COMMAND_H

#include "beamrig.h"

#define CLI_MAX_FLAGS 48
#define CLI_MAX_OPERANDS 4

/* {"pnr", "DB", .key = "pnr"}. A flag whose key is a list may be repeated. */
typedef struct {
    const char *name;
    const char *value; /* its name in help; NULL makes a switch, which sets the key to true */
    const char *key;
    const char *help; /* NULL takes the key's */
    char letter;
    bool required; /* unless the YAML file sets the key */
} cli_flag;

/* {"MODEL", .key = "model"}. The last operand repeats if its key is a list. */
typedef struct {
    const char *name;
    const char *key;  /* NULL makes it the YAML file */
    const char *help; /* NULL takes the key's */
    bool optional;
} cli_operand;

#define CLI_YAML_OPERAND                                                                           \
    {                                                                                              \
        "FILE.yaml", .help = "settings; flags override them", .optional = true                     \
    }

typedef struct {
    const char *name;    /* one or two words, and the job's name */
    const char *summary; /* a line in the list of commands */
    const char *details; /* a paragraph for --help, or NULL */
    const char *example; /* whole command lines */
    br_job_function *job;
    cli_operand operands[CLI_MAX_OPERANDS + 1];
    cli_flag flags[CLI_MAX_FLAGS + 1];
} cli_command;

/* Both end with a zeroed entry. */
extern const cli_command *const cli_commands[];
extern const cli_flag cli_common_flags[];

/* Lists a command's own flags and then the common ones. NULL past the last. */
const cli_flag *cli_flag_at(const cli_command *command, size_t index);

#endif
