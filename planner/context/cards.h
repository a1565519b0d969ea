/* A table's card: all that the model is told about it. */
#pragma once
#include "planner/context/schema.h"

typedef enum { CARD_DEFINITION, CARD_MSCHEMA, CARD_BARE, CARD_COMPACT } card_form;

enum { CARD_PATHS_MAX = 16 }; /* of a JSON column, on a rich card */

typedef struct {
    card_form form;
    bool samples; /* and counts, as far as the source's privacy allows */
    bool hints;
    /* Past this many columns, only keys and those that `question` names are shown; 0 shows all. */
    size_t columns_max;
    const char *question; /* as stems */
    const char *notes;    /* the hints and terms that go with it */
    /* The card is made anew for each question. So a short one can sum up the columns that are idle
     * and not asked about, and has room for inferred joins. */
    bool is_for_one_question;
} card_format;

void card_append(buffer *out, const schema *database, const schema_table *table,
                 const card_format *format);
/* The same, from a copy that the schema keeps if the card reads alike for every question. */
void card_append_kept(buffer *out, const schema *database, const schema_table *table,
                      const card_format *format);
/* Every table's card with all its columns, as a string that the schema keeps. */
json_t *cards_of_whole_schema(schema *database, card_format format);

/* Appends one line with the names of the table and its columns, unless it is very wide. */
void card_append_outline(buffer *out, const schema_table *table);
/* Appends a line for each column of few values, with those that its card has no room for. */
void card_append_more_values(buffer *out, const schema *database, const schema_table *table);
