/* Writes any dialect's query in words that PostgreSQL's grammar takes, and remembers which token
 * each piece came from. Only the result's shape counts: names and values are read from the tokens.
 */
#pragma once
#include "common/buffer.h"
#include "sql/tokens.h"

/* The alias given to a subquery that has none. A join with no condition is given ON DEFAULT. */
#define RESPELT_NO_ALIAS "\x01"

typedef struct {
    const sql_tokens *tokens;
    buffer text;
    size_t *starts; /* in `text`, of each token */
} respelling;

respelling respell(const sql_tokens *tokens, const sql_dialect *language);
void respelling_release(respelling *self);
/* The token behind an offset in the respelt text. */
const sql_token *respelling_token(const respelling *self, size_t location);

/* The last token of an interval's literal that starts here, or NULL. */
const sql_token *respell_interval_end(const sql_token *first);
