/* What the command and the evaluator share as programs that a person starts from a shell. */
#pragma once
#include <stddef.h>

enum { EXIT_REFUSED = 1, EXIT_WRONG_USAGE = 2, EXIT_PARTIAL = 3, EXIT_NO_BROKER = 4 };

/* The kind of failure that gives EXIT_WRONG_USAGE. */
#define KIND_USAGE "usage"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_NAMES ((const char *const[]){NULL})

/* `path` as seen from the working folder, for a process that has another. The caller frees it. */
char *path_absolute(const char *path);
