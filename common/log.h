/* Structured logs: one JSON object a line on standard error. */
#pragma once
#include <stdbool.h>

typedef enum { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR } log_level;

/* Names the program in every line and reads the log_level setting. `program` must stay valid. */
void log_start(const char *program);

/* `run` is the id of the run that the line is about, or NULL. */
__attribute__((format(printf, 3, 4))) void log_write(log_level level, const char *run,
                                                     const char *format, ...);
/* The same for a finished text. */
void log_text(log_level level, const char *run, const char *text);

/* While it is on, this thread's lines below a warning may wait to share a write. */
void log_gather(bool on);
