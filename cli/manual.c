#include "cli/manual.h"

#include <string.h>

#include "cli/help.h"

/* Prints whole lines of roff that show the text as it is. */
static void print_roff(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\n')
            fputs("\n\\&", stdout);
        else if (strchr("\\-'`^~", *text) || *text == '"')
            printf("\\N'%d'", *text);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_entry(const cli_entry *entry)
{
    puts(".TP\n.B");
    print_roff(entry->term);
    print_roff(entry->text);
}

static void print_command(const cli_command *command, const br_settings *settings)
{
    cli_entry entry;
    printf(".SS ");
    cli_print_usage(command, stdout);
    putchar('\n');
    print_roff(command->summary);
    if (command->details) {
        puts(".PP");
        print_roff(command->details);
    }
    for (size_t i = 0; cli_entry_at(command, settings, i, &entry) && !entry.common; i++)
        print_entry(&entry);
    puts(".PP\nExample:\n.RS\n.nf");
    print_roff(command->example);
    puts(".fi\n.RE");
}

void cli_print_manual(const br_settings *settings)
{
    static const cli_command bare = {.name = ""};
    cli_entry entry;
    printf(".TH BEAMRIG 1 \"\" \"beamrig %s\"\n.nh\n.ad l\n", br_version());
    puts(".SH NAME\nbeamrig \\- " CLI_TAGLINE "\n.SH SYNOPSIS\n.B beamrig\n.I COMMAND\n[flags]\n"
         ".SH FLAGS OF EVERY COMMAND");
    for (size_t i = 0; cli_entry_at(&bare, settings, i, &entry); i++)
        print_entry(&entry);
    puts(".SH COMMANDS");
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_command(*command, settings);
    puts(".SH EXIT STATUS\n0 when done, 2 for bad usage or input, and 1 for anything else.");
}

/* One arm of the `case` that picks the words to offer. */
static void print_arm(const cli_command *command, const br_settings *settings)
{
    const cli_flag *flag;
    printf("    '%s '*)\n        flags='", command->name);
    for (size_t i = 0; (flag = cli_flag_at(command, i)); i++)
        printf("--%s ", flag->name);
    puts("'");
    for (size_t i = 0; (flag = cli_flag_at(command, i)); i++) {
        br_key_info info;
        br_error unused;
        if (flag->key && !br_settings_describe(settings, flag->key, NULL, &info, &unused) &&
            strchr(info.values, '|'))
            printf("        [ \"$3\" = --%s ] && words='%s'\n", flag->name,
                   strrchr(info.values, ' ') ? strrchr(info.values, ' ') + 1 : info.values);
    }
    puts("        ;;");
}

void cli_print_completion(const br_settings *settings)
{
    puts("_beamrig() {\n    local flags='--help --version' words= name\n"
         "    local typed=\"${COMP_WORDS[*]:1:COMP_CWORD-1} \"\n    case $typed in");
    /* Two-word names go first, so that a command named as their first word does not hide them. */
    for (int pairs = 1; pairs >= 0; pairs--)
        for (const cli_command *const *command = cli_commands; *command; command++)
            if ((strchr((*command)->name, ' ') != NULL) == pairs)
                print_arm(*command, settings);
    printf("    *)\n        for name in");
    for (const cli_command *const *command = cli_commands; *command; command++)
        printf(" '%s'", (*command)->name);
    puts("; do\n"
         "            [[ $name == \"${typed# }\"* ]] || continue\n"
         "            name=${name#\"${typed# }\"}\n"
         "            words+=\" ${name%% *}\"\n"
         "        done\n        ;;\n    esac\n"
         "    [[ $2 == -* ]] && words=$flags\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"${words//|/ }\" -- \"$2\")\n"
         "}\ncomplete -o default -F _beamrig beamrig");
}
