/* A file of notes of one kind, as a person saved it. */
#pragma once
#include "client/knowledge/kinds.h"

/* A new array of records for note_from_record, from CSV, JSON, plain text or Markdown. The name's
 * extension settles the form where the content leaves it open. Columns that mean nothing to this
 * kind add to the array `warnings`. */
json_t *note_file_records(note_list list, const char *name, const buffer *content, json_t *warnings,
                          failure *why);
