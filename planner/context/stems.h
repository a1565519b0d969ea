/* Words without their endings, so that "breached" finds "breach". English and Russian endings are
 * known; a word of another language loses at most a plural s. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* The caller frees these. Both take folded words, as words.h makes them. */
char *stems_of(const char *words);
/* The same, less any little words in the middle: "cost of goods" is "cost good". */
char *stems_of_phrase(const char *words);

/* "pay" for "paid". A word that is not irregular is given back. */
const char *stems_plain_form(const char *word);

/* Whether `stems` holds every stem of the phrase, in any order, with at most `gap` other words
 * among them. */
bool stems_hold(const char *stems, const char *phrase, size_t gap);
