/* Text for a terminal. Whatever a database or a model wrote stays text. */
#pragma once
#include "proto/message.h"
#include <stdio.h>

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_ERROR,
    STYLE_SERIES, /* the first of SERIES_STYLES colours for charts */
} style;

enum { SERIES_STYLES = 5 };

/* Whether a person watches `stream` on a terminal that can move its cursor. */
bool terminal_is_live(FILE *stream);
/* In columns; SIZE_MAX when `stream` is no terminal. */
size_t terminal_width(FILE *stream);

/* printf, with every control character but line feed and tab written as an escape. */
__attribute__((format(printf, 3, 4))) void say(FILE *stream, style look, const char *format, ...);
/* Appends text as part of one line: line feeds and tabs become escapes too. */
void append_harmless(buffer *out, const char *text, size_t size);
/* The columns that harmless text takes. */
size_t text_width(const char *text);
/* Prints harmless text within `width` columns, cut with an ellipsis, and returns those used. */
size_t print_within(FILE *stream, style look, const char *text, size_t width);

/* One line on standard output. */
void print_json(const json_t *value);
/* The same for a reply's fields, without those that only the protocol needs. */
void print_reply(const message *reply);
/* These take the protocol's {"kind", "message"}, and print to standard error. */
void print_error(const json_t *error);
void print_warnings(const json_t *warnings);
