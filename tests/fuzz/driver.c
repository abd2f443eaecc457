/* Writes each input of libFuzzer to the file FUZZ_FILE, then runs the command line FUZZ_COMMAND in
 * this process. So a parser is tried just as users reach it, with all that trusts its result. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_WORDS 64

int beamrig_main(int argc, char **argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = getenv("FUZZ_FILE"), *command = getenv("FUZZ_COMMAND");
    FILE *file = path && command ? fopen(path, "wb") : NULL;
    if (!file || fwrite(data, 1, size, file) != size || fclose(file))
        abort();
    char *words = strdup(command), *rest = words, *argv[MOST_WORDS + 1] = {"beamrig"};
    int argc = 1;
    while (argc < MOST_WORDS && (argv[argc] = strsep(&rest, " ")))
        argc++;
    optind = 0; /* makes getopt start afresh */
    beamrig_main(argc, argv);
    free(words);
    return 0;
}
