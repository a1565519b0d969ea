/* The guard for MySQL and MariaDB. Their grammar is not to be had as a library, so it judges the
 * tokens: all that writes, locks or calls needs a word or a symbol that it can see. */
#pragma once
#include "executor/guard/mysql_lexer.h"

typedef struct {
    const text_list *functions; /* that also pass, as NAME or DATABASE.NAME. May be NULL */
    size_t mark_count;          /* how many ? stand for bound values */
    bool by_model;
} mysql_leave;

/* With no source at hand, so only built-in functions pass. */
bool mysql_guard(const char *query, size_t size, failure *why);
/* A refusal goes to the failure that the tokens were read with. */
bool mysql_guard_tokens(const mysql_tokens *tokens, mysql_leave leave);
/* Whether the token is the name in a call, and the call is one of `functions`. */
bool mysql_call_is_listed(const mysql_token *name, const text_list *functions);
