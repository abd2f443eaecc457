#include "cli/program.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/spelling.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/terminal.h"

/* Finds the command that the arguments start with, and how many words its name has. */
static br_status find_command(int argc, char **argv, const cli_command **found, int *words,
                              br_error *err)
{
    char pair[128];
    snprintf(pair, sizeof pair, "%s %s", argv[0], argc > 1 ? argv[1] : "");
    br_nearest nearest = {.word = argv[0]};
    *found = NULL;
    for (const cli_command *const *command = cli_commands; *command; command++) {
        const bool both = !strcmp((*command)->name, pair);
        if (both || (!*found && !strcmp((*command)->name, argv[0])))
            *found = *command, *words = both ? 2 : 1;
        br_nearest_offer(&nearest, (*command)->name);
    }
    if (*found)
        return BR_OK;
    if (nearest.best)
        return br_fail(err, BR_INPUT, "unknown command '%s'; did you mean '%s'?", argv[0],
                       nearest.best);
    return br_fail(err, BR_INPUT, "unknown command '%s'; `beamrig --help` lists them", argv[0]);
}

static br_status run_job(const cli_command *command, const br_settings *settings,
                         const cli_options *options, br_error *err)
{
    cli_terminal terminal;
    const br_monitor monitor = cli_terminal_open(&terminal, settings, options->quiet);
    br_result *result = NULL;
    const br_status status = command->job(settings, &monitor, &result, err);
    cli_terminal_close(&terminal);
    if (result && options->json)
        puts(br_result_json(result));
    else if (result)
        fputs(br_result_table(result), stdout);
    br_result_destroy(result);
    return status;
}

static br_status dispatch(int argc, char **argv, cli_python_loader *load_python,
                          br_settings *settings, br_error *err)
{
    const bool help =
        !strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h");
    if (help && argc == 1) {
        cli_print_overview(stdout);
        return BR_OK;
    }
    if (!strcmp(argv[0], "--version")) {
        printf("beamrig %s\n", br_version());
        return BR_OK;
    }
    if (!strcmp(argv[0], "--man") || !strcmp(argv[0], "--bash-completion")) {
        (strcmp(argv[0], "--man") ? cli_print_completion : cli_print_manual)(settings);
        return BR_OK;
    }
    const cli_command *command;
    cli_options options = {.load_python = load_python, .help = help};
    int words = 0;
    if (find_command(argc - help, argv + help, &command, &words, err))
        return err->status;
    const int skipped = help + words - 1;
    if (cli_read_arguments(command, argc - skipped, argv + skipped, settings, &options, err))
        return err->status;
    if (!options.help)
        return run_job(command, settings, &options, err);
    cli_print_help(command, settings);
    return BR_OK;
}

/* As a shell would take them again, each after a space. */
static void quote_arguments(int argc, char **argv, char *text, size_t size)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%";
    size_t used = 0;
    for (int i = 0; i < argc && used < size; i++) {
        const char *mark = *argv[i] && !argv[i][strspn(argv[i], plain)] ? "" : "'";
        used += (size_t)snprintf(text + used, size - used, " %s", mark);
        for (const char *at = argv[i]; *at && used < size; at++)
            used += (size_t)snprintf(text + used, size - used, *at == '\'' ? "'\\%c'" : "%c", *at);
        used += used < size ? (size_t)snprintf(text + used, size - used, "%s", mark) : 0;
    }
    if (used >= size)
        snprintf(text, size, " ...");
}

int cli_main(int argc, char **argv, cli_python_loader *load_python, const br_executor *executor)
{
    if (argc < 2) {
        cli_print_overview(stderr);
        return 2;
    }
    br_error err = {0};
    br_settings *settings = NULL;
    br_status status = br_settings_create(&settings, &err);
    char arguments[512]; /* it must fit in a message */
    quote_arguments(argc - 1, argv + 1, arguments, sizeof arguments);
    if (!status) {
        br_settings_set_arguments(settings, arguments);
        if (executor)
            br_settings_set_executor(settings, executor);
        status = dispatch(argc - 1, argv + 1, load_python, settings, &err);
    }
    br_settings_destroy(settings);
    if (!status && (fflush(stdout) || ferror(stdout)) && errno != EPIPE)
        status = br_fail(&err, BR_IO, "cannot write to standard output: %s", strerror(errno));
    if (status)
        fprintf(stderr, "beamrig: %s\n", err.message);
    return status == BR_OK ? 0 : status == BR_INPUT ? 2 : 1;
}
