/* Copies a text file as UTF-8 with plain line feeds, which is what DuckDB reads without guessing.
 */
#pragma once
#include "executor/files/parsing.h"

/* DuckDB passes over a blank line, and over the rest of a file after a quote that is never closed.
 * With marks, a blank line holds BLANK_MARK, and a last line that holds END_MARK is added. */
#define BLANK_MARK "\x02"
#define END_MARK BLANK_MARK "end"

typedef struct {
    char *path;
    bool has_byte[256]; /* near its start */
} staged_text;

/* out->path stays NULL if the file is refused. */
bool stage_text(const parse_job *job, bool with_marks, staged_text *out, failure *why);
/* Removes the copy. */
void staged_text_release(staged_text *self);
#define AUTO_STAGED __attribute__((cleanup(staged_text_release)))
