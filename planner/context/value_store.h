/* The inside of a value index, which value_index.c builds and value_search.c reads. */
#pragma once
#include "planner/context/postings.h"
#include "planner/context/value_index.h"

enum { VALUE_WORDS_MAX = 10 };

/* Where values came from. */
typedef struct {
    size_t table;
    const catalog_column *column;
    const catalog_path *path;
    bool is_large; /* among so many names, nearly any word is one */
    char *lines;   /* the index's own copy of such names */
} value_origin;

typedef struct {
    const char *value;
    size_t origin;
} value_entry;

struct value_index {
    LIST_OF(value_origin) origins;
    LIST_OF(value_entry) entries;
    postings by_phrase;    /* a whole value, and its core */
    postings by_word;      /* each word of a value that has several */
    postings schema_words; /* of the names of tables and columns */
};

/* Of spelt words, whatever the spaces between them. */
uint32_t phrase_hash(const char *words, size_t size);
