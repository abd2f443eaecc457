#include "cli/help.h"

#include <string.h>

#define PAGE_WIDTH 100
#define TEXT_COLUMN 26

static void describe(const cli_command *command, const br_settings *settings, const char *key,
                     const char *help, bool required, cli_entry *entry)
{
    br_key_info info = {.help = "", .values = ""};
    br_error err;
    if (key && br_settings_describe(settings, key, command->name, &info, &err))
        help = "unknown key";
    /* A command's own "unset, ..." takes the place of the key's default. */
    const bool overruled = required || (help && strstr(help, "; unset"));
    const bool choices = strchr(info.values, '|');
    const bool fallback = info.fallback && !info.is_switch && !overruled;
    snprintf(entry->text, sizeof entry->text, "%s%s%s%s%s%s%s", help ? help : info.help,
             choices ? ": " : "", choices ? info.values : "", info.is_list ? "; repeats" : "",
             fallback ? " (default " : "", fallback ? info.fallback : "", fallback ? ")" : "");
}

bool cli_entry_at(const cli_command *command, const br_settings *settings, size_t index,
                  cli_entry *entry)
{
    for (const cli_operand *operand = command->operands; operand->name; operand++) {
        if (index-- == 0) {
            snprintf(entry->term, sizeof entry->term, "%s", operand->name);
            entry->common = false;
            describe(command, settings, operand->key, operand->help, false, entry);
            return true;
        }
    }
    const cli_flag *flag = cli_flag_at(command, index);
    if (!flag)
        return false;
    const char letter[] = {'-', flag->letter, ',', ' ', '\0'};
    snprintf(entry->term, sizeof entry->term, "%s--%s%s%s", flag->letter ? letter : "", flag->name,
             flag->value ? " " : "", flag->value ? flag->value : "");
    entry->common = index >= CLI_MAX_FLAGS || flag != &command->flags[index];
    describe(command, settings, flag->key, flag->help, flag->required, entry);
    return true;
}

void cli_print_usage(const cli_command *command, FILE *out)
{
    fprintf(out, "beamrig %s", command->name);
    for (const cli_operand *operand = command->operands; operand->name; operand++)
        fprintf(out, operand->optional ? " [%s]" : " %s", operand->name);
    for (const cli_flag *flag = command->flags; flag->name; flag++) {
        if (flag->required && flag->letter)
            fprintf(out, " -%c %s", flag->letter, flag->value);
        else if (flag->required)
            fprintf(out, " --%s %s", flag->name, flag->value);
    }
    fputs(" [flags]", out);
}

/* Prints text from `column` on, and indents the lines that it has to start. */
static void print_wrapped(const char *text, int column, int indent)
{
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " \n");
        if (first ? column > indent : column + 1 + length > PAGE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        const int gap = column < indent ? indent - column : column > indent;
        column += printf("%*s%.*s", gap, "", length, text);
        text += length + (text[length] != '\0');
    }
    putchar('\n');
}

void cli_print_overview(FILE *out)
{
    fputs("beamrig " CLI_TAGLINE ".\n\nUsage: beamrig COMMAND [flags]\n\nCommands:\n", out);
    for (const cli_command *const *command = cli_commands; *command; command++)
        fprintf(out, "  %-14s  %s\n", (*command)->name, (*command)->summary);
    fputs("\nStart with `beamrig run -o runs/first`, which needs no radio or dataset.\n"
          "`beamrig COMMAND --help` gives a command's flags and an example; `beamrig --version` "
          "the version.\n",
          out);
}

void cli_print_help(const cli_command *command, const br_settings *settings)
{
    printf("beamrig %s: %s\n\nUsage: ", command->name, command->summary);
    cli_print_usage(command, stdout);
    puts("\n");
    if (command->details) {
        print_wrapped(command->details, 0, 0);
        putchar('\n');
    }
    cli_entry entry;
    for (size_t i = 0; cli_entry_at(command, settings, i, &entry); i++)
        print_wrapped(entry.text, printf("  %s  ", entry.term), TEXT_COLUMN);
    puts("\nExample:");
    for (const char *line = command->example; *line;) {
        const int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
}
