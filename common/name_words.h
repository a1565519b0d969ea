/* The words of a table's, a column's or a key's name. */
#pragma once
#include <stdbool.h>

/* "user password hash" for userPassword_hash2: in lower case, without digits. The caller frees it.
 */
char *name_words(const char *name);

#define PHRASES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* These take such words, and a list of words or phrases that ends in NULL. */
bool name_has(const char *words, const char *const *phrases);
bool name_starts(const char *words, const char *const *phrases);
bool name_ends(const char *words, const char *const *phrases);
/* Also inside a word, and across the spaces between words. */
bool name_holds(const char *words, const char *const *pieces);
