/* The whole `beamrig` command as a function, for the C program and the Python package. */
#ifndef BR_CLI_PROGRAM_H
#define BR_CLI_PROGRAM_H

#include "cli/arguments.h"

/* Returns the exit code. `load_python` and `executor` may be NULL. */
BR_API int cli_main(int argc, char **argv, cli_python_loader *load_python,
                    const br_executor *executor);

#endif
