/* Finds the glossary's terms in a question, in whatever form it has them. */
#pragma once
#include "planner/context/table_index.h"
#include "proto/notes.h"

typedef struct glossary glossary;

/* The notes must outlive it. */
glossary *glossary_new(const source_notes *notes);
void glossary_destroy(glossary **self);

enum { TERMS_FOUND_MAX = 32 };

typedef struct {
    const note_term *term;
    bool is_sure; /* false when the question has only its most telling word: "who churned?" */
} found_term;

typedef struct {
    found_term items[TERMS_FOUND_MAX];
    size_t count;
} found_terms;

/* The terms that the question uses, each followed by those that it is defined by. `names` tells
 * which words merely name a table or a column. */
found_terms glossary_find(const glossary *self, const char *question, table_index *names);
