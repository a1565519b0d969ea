/* What may stand before a parenthesis in MySQL and MariaDB. */
#pragma once
#include <stdbool.h>

/* A keyword or a type, which is no call. */
bool mysql_is_grammar_word(const char *word);
/* A built-in function of either server that only computes. */
bool mysql_is_pure_function(const char *name);
/* A built-in function that is left off that list on purpose. */
bool mysql_is_barred_function(const char *name);
