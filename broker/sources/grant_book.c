/* What the grants of a person's groups add up to. */
#include "broker/sources/grant_book.h"

static const shape_field grant_fields[] = {
    {"id", AS_CHARS(grant, id)},
    {"group", AS_TEXT(grant, group)},
    {"allow", AS_TEXTS(grant, lists.allow), .when_default = DEFAULT_WRITTEN},
    {"deny", AS_TEXTS(grant, lists.deny), .when_default = DEFAULT_WRITTEN},
    {"role", AS_TEXT(grant, role), .when_default = DEFAULT_AS_NULL},
    {"created_at", AS_TEXT(grant, created_at)},
};
const shape grant_shape = {SHAPE_OF(grant, grant_fields)};

static const shape_field book_fields[] = {
    {"grants", AS_STRUCTS(grant_book, grants, grant_shape)},
    {"open", AS_FLAG(grant_book, is_open)},
    {"cuts", AS_INTEGER(grant_book, cuts)},
};
const shape grant_book_shape = {SHAPE_OF(grant_book, book_fields)};

grant_book *book_of(const sources *self, const char *source_id)
{
    grant_book *book = record_find(self->books, source_id);
    return book && !book->is_open ? book : NULL;
}

bool source_is_closed(const sources *self, const source *whole)
{
    return book_of(self, whole->id) != NULL;
}

int64_t source_cuts(const sources *self, const char *source_id)
{
    const grant_book *book = record_find(self->books, source_id);
    return book ? book->cuts : 0;
}

static bool has_id(const grant *self, const char *id)
{
    return strncmp(self->id, id, GRANT_ID_SIZE) == 0;
}

const grant *grant_with_id(const grant_book *book, const char *id)
{
    for (size_t i = 0; book && i < book->grants.count; i++)
        if (has_id(&book->grants.items[i], id))
            return &book->grants.items[i];
    return NULL;
}

bool access_stands(const sources *self, const source_access *used)
{
    const grant_book *book = book_of(self, used->source_id);
    for (size_t at = 0; used->grants && at < strlen(used->grants); at += GRANT_ID_SIZE)
        if (!grant_with_id(book, used->grants + at))
            return false;
    return true;
}

/* The next grant of `who` after `previous`, which may be NULL. NULL after the last. */
static const grant *next_held(const grant_book *book, const identity *who, const grant *previous)
{
    size_t start = previous ? (size_t)(previous - book->grants.items) + 1 : 0;
    for (size_t i = start; i < book->grants.count; i++)
        if (identity_is_in(who, book->grants.items[i].group))
            return &book->grants.items[i];
    return NULL;
}

bool source_admits(const sources *self, const identity *who, const source *whole)
{
    const grant_book *book = book_of(self, whole->id);
    return who->admin || !book || next_held(book, who, NULL);
}

bool access_of(const sources *self, const identity *who, const source *whole, source_access *out,
               failure *why)
{
    *out = (source_access){0};
    SET_CHARS(out->source_id, whole->id);
    const grant_book *book = book_of(self, whole->id);
    if (who->admin || !book)
        return true;
    const grant *first = next_held(book, who, NULL);
    if (!first)
        return fail(why, KIND_UNAUTHORIZED, "no group of %s has a grant on the database %s",
                    who->user, whole->name);
    AUTO_BUFFER buffer ids = {0};
    for (const grant *each = first; each; each = next_held(book, who, each)) {
        /* To pick one of the roles would give a part of the rows as if it were all of them. */
        if ((each->role || first->role) && !text_equal(each->role, first->role))
            return fail(why, KIND_INVALID_REQUEST,
                        "the groups %s and %s read %s in different database roles, and a query has "
                        "one: choose a group with --as, or with View as in the web interface",
                        first->group, each->group, whole->name);
        if (ids.size == 0 || !has_id(each, ids.data + ids.size - GRANT_ID_SIZE))
            buffer_append_text(&ids, each->id);
    }
    if (ids.size > (size_t)GRANTS_ADDED_MAX * GRANT_ID_SIZE)
        return fail(why, KIND_INVALID_REQUEST,
                    "at most %d different grants add up: choose some of your groups with --as",
                    GRANTS_ADDED_MAX);
    out->grants = buffer_take(&ids);
    out->has_role = first->role != NULL;
    return true;
}

static bool holds_all_tables(const grant_book *book, const identity *who)
{
    for (const grant *each = NULL; (each = next_held(book, who, each));)
        if (!each->role && each->lists.allow.count + each->lists.deny.count == 0)
            return true;
    return false;
}

static bool holds_grant(const grant_book *book, const identity *who, const char *id)
{
    for (const grant *each = NULL; (each = next_held(book, who, each));)
        if (has_id(each, id))
            return true;
    return false;
}

/* A role may read what the source's own login cannot, so nothing but its grant covers it. */
bool access_is_held(const sources *self, const identity *who, const source_access *used)
{
    if (who->admin)
        return true;
    const grant_book *book = book_of(self, used->source_id);
    if (!book)
        return !used->has_role;
    bool holds_each = used->grants != NULL;
    for (size_t at = 0; holds_each && at < strlen(used->grants); at += GRANT_ID_SIZE)
        holds_each = holds_grant(book, who, used->grants + at);
    return holds_each || (!used->has_role && holds_all_tables(book, who));
}
