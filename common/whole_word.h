/* Words and names within a query or a message. */
#pragma once
#include <stdbool.h>

/* Whether it may stand in a name that has no quotes. */
bool is_word_byte(char byte);
/* The first place where `word` stands in `text`, in any case, and not inside a longer word. NULL
 * when there is none, and for an empty word. */
const char *whole_word_find(const char *text, const char *word);
