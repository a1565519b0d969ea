/* BM25 over a fixed set of documents, by SQLite's FTS5 in memory. */
#pragma once
#include <stddef.h>

typedef struct text_index text_index;

text_index *text_index_new(void);
void text_index_destroy(text_index **self);

/* Documents are numbered from 0. Both texts are words, as words.h makes them, and the title
 * counts for more. */
void text_index_add(text_index *self, const char *title, const char *body);
/* Adds each document's score for the question to its place in `scores`. */
void text_index_score(text_index *self, const char *question, float *scores);
/* The same for the words that it passes over, such as "how many". */
void text_index_score_common_words(text_index *self, const char *question, float *scores);
