#include "sql/doubt/respell.h"
#include "sql/doubt/literals.h"
#include "sql/doubt/rules.h"
#include "sql/edit.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { TEXT_MAX_BYTES = 200 };

/* The search for one literal's stored spelling. */
typedef struct {
    char *plain; /* the literal without case, accents or padding */
    const char *match;
    bool is_ambiguous;
} search;

/* Latin, Greek and the Russian letter yo. In other scripts a mark is often a vowel, or makes
 * another letter. */
static bool may_bear_accent(utf8proc_int32_t letter)
{
    return letter < 0x400 || letter == 0x451 || (letter >= 0x1E00 && letter < 0x2000);
}

static char *mapped(const char *text, size_t size, utf8proc_option_t change)
{
    utf8proc_uint8_t *out = NULL;
    utf8proc_map((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, &out,
                 UTF8PROC_STABLE | UTF8PROC_COMPOSE | change);
    return (char *)out;
}

static char *without_accents(const char *text)
{
    buffer out = {0};
    utf8proc_int32_t letter;
    for (size_t size; *text; text += size) {
        size = (size_t)utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &letter);
        AUTO_FREE char *bare =
            size > 1 && may_bear_accent(letter) ? mapped(text, size, UTF8PROC_STRIPMARK) : NULL;
        buffer_append(&out, bare ? bare : text, bare ? strlen(bare) : size);
    }
    return buffer_take(&out);
}

/* NULL for what is not UTF-8. */
static char *plain_form(const char *text)
{
    size_t size = strlen(text);
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    for (; size > 0 && isspace((unsigned char)*text); size--)
        text++;
    AUTO_FREE char *folded = mapped(text, size, UTF8PROC_CASEFOLD);
    return folded ? without_accents(folded) : NULL;
}

static void offer(search *self, const char *stored)
{
    /* Nearly every value is ruled out by its first letter, which costs no allocation. */
    unsigned char first = (unsigned char)stored[0];
    if (isascii(first) && !isspace(first) && tolower(first) != self->plain[0])
        return;
    AUTO_FREE char *plain = plain_form(stored);
    if (!text_equal(plain, self->plain) || text_equal(stored, self->match))
        return;
    self->is_ambiguous |= self->match != NULL;
    self->match = stored;
}

static void offer_all(search *self, const text_list *stored)
{
    for (size_t i = 0; i < stored->count; i++)
        offer(self, stored->items[i]);
}

/* No dialect's SQL is sure to drop accents, so the database only narrows the search: any letter
 * that often bears one, or that it may not fold, is a wildcard. */
static char *loose_pattern(const char *plain)
{
    AUTO_BUFFER buffer pattern = {0};
    for (const char *at = plain; *at; at++) {
        if (text_starts_with(at, "ss")) { /* or one sharp s */
            buffer_append_text(&pattern, "_%");
            at++;
        } else if ((*at & 0xC0) != 0x80) {
            buffer_append_char(&pattern, strchr("bfhjkmpqvwx0123456789 -.", *at) ? *at : '_');
        }
    }
    return sql_quote(buffer_text(&pattern), '\'');
}

/* False unless every candidate was seen. */
static bool offer_from_rows(search *self, const sql_looker *looker, const sql_origin *origin)
{
    AUTO_FREE char *pattern = loose_pattern(self->plain);
    const char *name = origin->column->sql_name;
    const table *rows = look_at(looker, "SELECT DISTINCT %s FROM %s WHERE lower(trim(%s)) LIKE %s",
                                name, origin->table->sql_name, name, pattern);
    for (size_t row = 0; rows && row < table_row_count(rows); row++)
        if (table_cell(rows, row, 0).kind == CELL_TEXT)
            offer(self, table_cell(rows, row, 0).text);
    return rows && !table_truncated(rows);
}

/* Borrowed from the catalog or from a look. */
static const char *stored_spelling(const sql_query *query, const sql_looker *looker,
                                   const sql_sought_text *sought)
{
    const catalog_column *column = sought->column->origin.column;
    AUTO_FREE char *plain =
        strlen(sought->literal->text) <= TEXT_MAX_BYTES ? plain_form(sought->literal->text) : NULL;
    if (!plain || !plain[0])
        return NULL;
    search found = {.plain = plain};
    offer_all(&found, &column->labels);
    /* An enum refuses any other text, so there the look fails, and its labels decide. */
    look_outcome as_written = sql_look_for_text(looker, query, sought);
    if (as_written == LOOK_FOUND || (as_written == LOOK_UNKNOWN && !found.match))
        return NULL;
    if (!found.match && column->is_complete) {
        offer_all(&found, &column->samples);
        offer_all(&found, &column->values);
    }
    if (!found.match && !offer_from_rows(&found, looker, &sought->column->origin))
        return NULL;
    /* Dialects disagree on what a backslash in a string means. */
    return found.match && !found.is_ambiguous && !strchr(found.match, '\\') ? found.match : NULL;
}

char *sql_respell_literals(const sql_query *query, const sql_looker *looker, text_list *changes)
{
    AUTO_EDITS sql_edits edits = {0};
    sql_sought_texts texts = sql_unconfirmed_texts(query);
    for (size_t i = 0; i < texts.count; i++) {
        const sql_sought_text *each = &texts.items[i];
        bool is_exact = each->value == each->column && each->test->kind != SQL_LIKE;
        const char *stored = is_exact ? stored_spelling(query, looker, each) : NULL;
        AUTO_FREE char *quoted = stored ? sql_quote(stored, '\'') : NULL;
        if (!quoted || !sql_replace(&edits, each->literal->span, "%s", quoted))
            continue;
        const sql_origin *origin = &each->column->origin;
        AUTO_FREE char *change = text_format("%s became %s, as %s.%s stores it",
                                             excerpt_of(query, each->literal->span).text, quoted,
                                             origin->table->name, origin->column->name);
        if (!text_list_has(changes, change))
            text_list_add(changes, change);
    }
    free(texts.items);
    return edits.count > 0 ? sql_edits_apply(&edits, query->text) : NULL;
}
