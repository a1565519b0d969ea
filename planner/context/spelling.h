/* Brings the ways of writing a name together: K.V.R. Präzision & Co. is "kvr prazision co". */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Folded words, without "and", with initials joined and the usual abbreviations. The caller frees
 * them. */
char *spelling_of(const char *text);
/* The size of such words without a last "inc" or "gmbh" and the like. */
size_t spelling_core_size(const char *words);
/* Whether a word is one that questions use whatever their subject, such as "month". */
bool spelling_is_ordinary(const char *word);
/* The spelling of the words that a question capitalises other than to start a sentence. */
char *spelling_of_capitals(const char *question);
