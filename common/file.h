/* Whole files and folders. Failures are of kind invalid_request and name the path. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"
#include <sys/types.h>

/* Appends the file, or standard input for "-". A file past max_bytes is a failure. */
bool file_read(const char *path, size_t max_bytes, buffer *out, failure *why);
/* The same for a file that a person saved: a UTF-8 byte-order mark is dropped. */
bool file_read_text(const char *path, size_t max_bytes, buffer *out, failure *why);
/* Replaces the file in one step, so that a reader sees all of it or none. */
bool file_replace(const char *path, const void *data, size_t size, mode_t mode, failure *why);
/* Writes everything to a blocking descriptor. False leaves errno set. */
bool file_write_all(int fd, const void *data, size_t size);
/* Creates the file if need be and sets its time to now. */
bool file_touch(const char *path);
/* Like mkdir -p; new folders are private to the user. */
bool folder_make(const char *path, failure *why);
/* Like rm -r: it follows no symbolic link, and leaves what it cannot remove. */
void folder_remove(const char *path);

/* `relative` resolved from the running program's folder: "askq-broker" is a sibling, and
 * "../share/askq/NAME" is a data file, in a build as in an installation. The caller frees it. */
char *path_beside_program(const char *relative);
