/* Finds code in a model's prose. Each result is NULL or a text that the caller frees. */
#pragma once
#include "proto/dialect.h"

/* Whether the text opens as a statement does, after any comments. */
bool starts_statement(const char *at, const dialect *language);

/* The last fenced query, or else the first that starts a line, up to where the prose resumes. */
char *find_query(const char *text, const dialect *language);
/* Whether find_query passes over a fenced query that is no draft of the one that it takes. */
bool drops_a_query(const char *text, const dialect *language);
/* Whether `query`, which find_query found outside any fence, is followed by another. */
bool drops_a_later_query(const char *text, const char *query, const dialect *language);
/* The last fence of Python. */
char *find_python(const char *text);
/* Cuts off the Python that a model wrote after the query's semicolon, in the same fence. */
char *split_off_python(char *query, const dialect *language);
/* What is inside, when the whole text is one Markdown fence. */
char *fence_contents(const char *text);
