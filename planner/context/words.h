/* Text as words for matching: in lower case, without accents, and separated by single spaces. */
#pragma once
#include <stdbool.h>

/* The caller frees these. */
char *words_fold(const char *text);
/* Also gives the parts of each name: unitPrice2 is "unit price 2 unitprice2". */
char *words_split_names(const char *text);
/* Gives the parts alone: "unit price 2". */
char *words_of_name(const char *text);

/* Cuts the next word from *rest, which it changes. NULL at the end. */
char *words_next(char **rest);
/* Whether `words` holds the phrase, as it is or with a plural s. Both are folded. */
bool words_contain(const char *words, const char *phrase);

/* How much a question's word says about its subject: 0 for "the", little for "average", else 1. */
float word_weight(const char *word);
