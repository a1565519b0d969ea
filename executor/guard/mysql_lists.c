#include "executor/guard/mysql_lists.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <utf8proc.h>

/* The servers compare names letter by letter, and take ß for s. */
static utf8proc_int32_t fold_letter(utf8proc_int32_t letter)
{
    enum { PARTS_MAX = 32 };
    utf8proc_int32_t parts[PARTS_MAX] = {letter};
    int boundary = 0;
    utf8proc_decompose_char(letter, parts, PARTS_MAX,
                            UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD, &boundary);
    return utf8proc_tolower(utf8proc_toupper(parts[0]));
}

char *mysql_fold(const char *name)
{
    buffer out = {0};
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)name;
    utf8proc_int32_t letter;
    for (utf8proc_ssize_t size; *at && (size = utf8proc_iterate(at, -1, &letter)) > 0; at += size) {
        utf8proc_uint8_t encoded[4];
        buffer_append(&out, encoded, (size_t)utf8proc_encode_char(fold_letter(letter), encoded));
    }
    while (out.size > 0 && out.data[out.size - 1] == ' ')
        buffer_truncate(&out, out.size - 1);
    return buffer_take(&out);
}

/* What is known of one token. */
typedef struct {
    bool is_table; /* it may be a table's name, without the database */
    size_t select; /* the index of the SELECT or TABLE that it belongs to */
} place;

/* What is known within one pair of parentheses. */
typedef struct {
    bool has_select;
    bool in_from;
    size_t select;
} level;

/* Gives whether a table may come next. It leaves a FROM only at words that cannot occur within one,
 * except in an index hint, which is refused. */
static bool follow_clauses(level *here, const mysql_token *token, size_t index)
{
    if (mysql_token_in(token, " select table ")) {
        *here = (level){.has_select = true, .select = index};
        return mysql_token_is(token, "table");
    }
    if (mysql_token_in(token, " where having by "))
        here->in_from = false;
    /* EXTRACT, TRIM and SUBSTRING have a FROM too. */
    if (mysql_token_is(token, "join") || (mysql_token_is(token, "from") && here->has_select))
        here->in_from = true;
    return here->in_from && mysql_token_in(token, " from join straight_join , ");
}

/* One for each token from the first on. The caller frees them. */
static place *find_places(const mysql_tokens *tokens)
{
    place *places = memory_new(tokens->all.count, sizeof *places);
    level levels[CURSOR_NESTING_MAX + 1] = {0};
    level *here = levels;
    bool awaits_table = false;
    for (size_t i = 0; tokens->first[i].kind != MYSQL_TOKEN_END; i++) {
        const mysql_token *token = &tokens->first[i];
        if (mysql_token_is(token, "(")) {
            here[1] = (level){.in_from = awaits_table, .select = here->select};
            here++;
        } else if (mysql_token_is(token, ")")) {
            here--;
            awaits_table = false;
        } else if (!mysql_token_is(token, ".") && !mysql_token_is(token + 1, ".")) {
            places[i].is_table = awaits_table && mysql_token_is_name(token) &&
                                 !mysql_token_in(token, " select table ");
            awaits_table = follow_clauses(here, token, i);
        }
        places[i].select = here->select;
    }
    return places;
}

static void add_folded(json_t *set, const char *name)
{
    AUTO_FREE char *folded = mysql_fold(name);
    field_set_flag(set, folded, true);
}

static const json_t *find_folded(const json_t *set, const mysql_token *name)
{
    AUTO_FREE char *folded = mysql_fold(name->text);
    return field(set, folded);
}

mysql_names mysql_tables_named(const mysql_tokens *tokens)
{
    mysql_names names = {0};
    AUTO_FREE place *places = find_places(tokens);
    for (size_t i = 0; i < tokens->all.count; i++)
        if (places[i].is_table)
            *LIST_ADD(&names) = &tokens->first[i];
    return names;
}

typedef struct {
    const mysql_tokens *tokens;
    const char *database;
    const json_t *hidden;
    place *places;
    bool *hides_columns; /* for each SELECT: whether one of its tables does */
    json_t *columns;     /* the hidden ones of all the query's tables */
    /* The names that may stand before a dot for a table with hidden columns. That is any name in
     * the query, unless each time that it stands alone it names or follows a table that hides none.
     */
    json_t *suspects;
} review;

static bool refuse(const review *self, const mysql_token *at, failure_cause cause,
                   const char *message)
{
    return cursor_refuse(&self->tokens->in, cause, at->offset, "%s", message);
}

static bool refuse_name(const review *self, const mysql_token *name, failure_cause cause)
{
    cursor_refuse(&self->tokens->in, cause, name->offset, "no such %s: %s",
                  cause == CAUSE_UNKNOWN_TABLE ? "table" : "column", name->text);
    return failure_explain(self->tokens->in.why, cause, name->text);
}

static bool check_table(review *self, const mysql_token *name, place at)
{
    if (mysql_token_is(name - 1, ".") && !text_equal(name[-2].text, self->database))
        return refuse(self, name - 2, CAUSE_NOT_ALLOWED,
                      "a source with an allow or deny list can read only its own database");
    json_t *hidden = (json_t *)find_folded(self->hidden, name);
    if (json_is_true(hidden))
        return refuse_name(self, name, CAUSE_UNKNOWN_TABLE);
    if (hidden) {
        json_object_update(self->columns, hidden);
        self->hides_columns[at.select] = true;
    }
    return true;
}

/* Whether the name at `index` is that of a table that hides nothing, or its alias. */
static bool stands_for_open_table(const review *self, size_t index)
{
    const mysql_token *first = self->tokens->first;
    size_t reach = mysql_token_is(first + index - 1, "as") ? 2 : 1;
    if (!self->places[index].is_table && index >= reach)
        index -= reach;
    return self->places[index].is_table && !find_folded(self->hidden, first + index);
}

static bool review_tables(review *self)
{
    for (size_t i = 0; self->tokens->first[i].kind != MYSQL_TOKEN_END; i++) {
        const mysql_token *token = &self->tokens->first[i];
        if (mysql_token_in(token, " use force ignore ") && mysql_token_in(token + 1, " index key "))
            return refuse(self, token, CAUSE_NOT_ALLOWED,
                          "an index hint is not allowed on a source with an allow or deny list");
        if (self->places[i].is_table && !check_table(self, token, self->places[i]))
            return false;
        if (mysql_token_is_name(token) && !mysql_token_is(token + 1, ".") &&
            !stands_for_open_table(self, i))
            add_folded(self->suspects, token->text);
    }
    return true;
}

/* No product can end at a comma or at FROM. */
static bool takes_all_columns(const mysql_token *token)
{
    return mysql_token_is(token, "table") ||
           (mysql_token_is(token, "*") &&
            (mysql_token_is(token - 1, ".") || mysql_token_in(token + 1, " , from ")));
}

static bool review_columns(const review *self)
{
    for (size_t i = 0; self->tokens->first[i].kind != MYSQL_TOKEN_END; i++) {
        const mysql_token *token = &self->tokens->first[i];
        if (mysql_token_is(token - 1, ".") && !find_folded(self->suspects, token - 2))
            continue;
        if (takes_all_columns(token) && self->hides_columns[self->places[i].select])
            return refuse(self, token, CAUSE_NOT_ALLOWED,
                          "this would read hidden columns: name the columns that you want");
        if (mysql_token_is(token, "natural"))
            return refuse(self, token, CAUSE_NOT_ALLOWED,
                          "NATURAL JOIN could compare hidden columns: write ON");
        bool may_be_column = mysql_token_is_name(token) && !mysql_token_is(token - 1, "as") &&
                             !mysql_token_is(token + 1, ".");
        if (may_be_column && find_folded(self->columns, token))
            return refuse_name(self, token, CAUSE_UNKNOWN_COLUMN);
    }
    return true;
}

bool mysql_check_lists(const mysql_tokens *tokens, const char *database, const json_t *hidden)
{
    AUTO_FREE place *places = find_places(tokens);
    AUTO_FREE bool *hides_columns = memory_new(tokens->all.count, sizeof *hides_columns);
    json_auto_t *columns = json_object();
    json_auto_t *suspects = json_object();
    review self = {tokens, database, hidden, places, hides_columns, columns, suspects};
    if (!review_tables(&self))
        return false;
    if (json_object_size(columns) == 0)
        return true;
    add_folded(columns, "_rowid"); /* another name for a table's key */
    return review_columns(&self);
}
