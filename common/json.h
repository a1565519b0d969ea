/* Jansson values are askq's documents in memory. These helpers read and write them. */
#pragma once
#include "common/buffer.h"
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Readers accept a NULL object. A field that is missing or of another type gives NULL, the
 * fallback or false. Results are borrowed. */
json_t *field(const json_t *object, const char *name); /* NULL for JSON null too */
const char *field_text(const json_t *object, const char *name);
const char *field_text_or(const json_t *object, const char *name, const char *fallback);
int64_t field_integer(const json_t *object, const char *name, int64_t fallback);
double field_number(const json_t *object, const char *name, double fallback);
bool field_flag(const json_t *object, const char *name);
bool field_flag_or(const json_t *object, const char *name, bool fallback);

/* NULL text is stored as null, and invalid UTF-8 is mended. */
void field_set_text(json_t *object, const char *name, const char *text);
void field_set_integer(json_t *object, const char *name, int64_t value);
void field_set_number(json_t *object, const char *name, double value);
void field_set_flag(json_t *object, const char *name, bool value);
/* Shares `value`; NULL is stored as null. */
void field_set(json_t *object, const char *name, json_t *value);
/* Shares each listed field that `from` has. The list ends in NULL. */
void fields_copy(json_t *to, const json_t *from, const char *const *names);

/* A new object of the fields of `base` and then of `changes`, where null removes one. Either may
 * be NULL. */
json_t *fields_merged(json_t *base, json_t *changes);

/* A new string, with invalid UTF-8 mended. */
json_t *json_text(const char *text, size_t size);

/* Appends JSON on one line. Unlike json_dumps, it writes 0.1 as 0.1. */
void json_append(buffer *out, const json_t *value);
/* Appends valid UTF-8 as a quoted JSON string. */
void json_append_string(buffer *out, const char *text, size_t size);
/* Appends `before` as it is, and then `text` as a JSON string, with invalid UTF-8 mended. */
void json_append_text(buffer *out, const char *before, const char *text);
