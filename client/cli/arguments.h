/* Reads a command line, in which flags may come before or after the arguments. */
#pragma once
#include "client/cli/invocation.h"

/* Where the command's first word is in argv, or 0 when there is none. */
int arguments_find_command(int argc, char **argv);
/* Fills in `call` and loads the settings. --help and --version become those commands. */
bool arguments_parse(invocation *call, int argc, char **argv);
/* The programs whose settings the command takes as flags. */
unsigned command_settings(const command *self);
