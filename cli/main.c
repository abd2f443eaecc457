/* The C program, which has no Python to load methods with. */
#include "cli/program.h"

int main(int argc, char **argv)
{
    return cli_main(argc, argv, NULL, NULL);
}
