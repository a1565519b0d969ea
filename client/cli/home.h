/* The home folder of a local system: its layout, its keys and its lock. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"
#include <sys/types.h>

/* Makes the folders and keys that are missing. */
bool home_prepare(failure *why);
/* Fails unless this version of askq can open the home at `folder`. */
bool home_check_format(const char *folder, failure *why);

/* Holds the home until this process ends. Fails when another process has it. */
bool home_lock(failure *why);
/* The other process that holds the home, or 0. */
pid_t home_holder(void);
/* A new array of what `askq up` runs: {"name", "role", "pid", "problem"}. NULL while it is down. */
json_t *home_processes(void);

/* The first line of a small file in the home, or NULL. The caller frees it. */
char *home_read_line(const char *relative);
/* Replaces a private file in the home. */
bool home_write(const char *relative, const char *text, failure *why);
void home_remove(const char *relative);
/* Sets a variable in the settings file, whose other lines stay as they are. */
bool home_remember(const char *variable, const char *value, failure *why);

/* A new Fernet key and a line feed. The caller frees it. */
char *fernet_key_line(void);
