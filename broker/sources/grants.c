/* Calls that change or list grants. */
#include "broker/sources/narrowed.h"
#include "common/clock.h"
#include "proto/dialect.h"

enum { GRANTS_PER_SOURCE_MAX = 500, TERMS_MAX_BYTES = 16 << 10, ROLE_MAX_BYTES = 63 };

static const shape_field term_fields[] = {
    {"allow", AS_TEXTS(grant, lists.allow)},
    {"deny", AS_TEXTS(grant, lists.deny)},
    {"role", AS_TEXT(grant, role), .max = ROLE_MAX_BYTES},
};
static const shape terms_shape = {SHAPE_OF(grant, term_fields)};

static void grant_release(grant *self)
{
    shape_release(&grant_shape, self);
}

static bool check_enforceable(const grant *wanted, const source *whole, failure *why)
{
    const dialect *language = dialect_find(whole->dialect);
    bool has_lists = wanted->lists.allow.count + wanted->lists.deny.count > 0;
    if (has_lists && !(language && language->takes_lists))
        return fail(why, KIND_INVALID_REQUEST,
                    "a grant on a %s source takes no allow or deny list, since askq could not "
                    "enforce it: add the source again with a narrower account, and grant that",
                    whole->dialect);
    if (wanted->role && !(language && language->takes_role))
        return fail(why, KIND_INVALID_REQUEST,
                    "a grant on a %s source takes no role: only PostgreSQL can run a query in one",
                    whole->dialect);
    /* To PostgreSQL, the role `none` is the login itself. */
    return !text_in(wanted->role, (const char *[]){"", "none", NULL}) ||
           fail(why, KIND_INVALID_REQUEST, "'%s' is not the name of a role", wanted->role);
}

/* `terms` holds nothing else, so that a misspelt `deny` cannot make a grant that hides nothing. */
static bool read_grant(const call *asked, const source *whole, grant *out, failure *why)
{
    const char *group = call_text(asked, "group");
    shape_rules rules = {.refuses_unknown = true};
    if (!group_check(group, why) ||
        !shape_decode(&terms_shape, call_field(asked, "terms"), out, rules, why) ||
        !check_enforceable(out, whole, why))
        return false;
    AUTO_BUFFER buffer packed = {0};
    shape_pack(&terms_shape, out, &packed);
    SET_CHARS(out->id, digest_of(packed.data, packed.size).hex);
    out->group = text_copy(group);
    return packed.size <= TERMS_MAX_BYTES ||
           fail(why, KIND_INVALID_REQUEST, "a grant's lists may take at most %d bytes",
                TERMS_MAX_BYTES);
}

static grant *grant_of_group(const grant_book *book, const char *group)
{
    for (size_t i = 0; book && i < book->grants.count; i++)
        if (text_equal(book->grants.items[i].group, group))
            return &book->grants.items[i];
    return NULL;
}

static bool check_room(const grant_book *book, const grant *wanted, const call *asked, failure *why)
{
    const grant *earlier = grant_of_group(book, wanted->group);
    if (earlier && !text_equal(earlier->id, wanted->id) && !call_flag(asked, "replace"))
        return fail(why, KIND_INVALID_REQUEST,
                    "the group %s already has a grant on this database; give --replace to put "
                    "this one in its place",
                    wanted->group);
    return earlier || !book || book->grants.count < GRANTS_PER_SOURCE_MAX ||
           fail(why, KIND_QUOTA_EXCEEDED, "a database has at most %d grants",
                GRANTS_PER_SOURCE_MAX);
}

static void take_out(grant_book *book, grant *removed)
{
    grant_release(removed);
    const grant *end = book->grants.items + --book->grants.count;
    memmove(removed, removed + 1, (size_t)(end - removed) * sizeof *removed);
}

static int by_id(const void *left, const void *right)
{
    return strcmp(((const grant *)left)->id, ((const grant *)right)->id);
}

static void put_in(sources *self, const source *whole, const grant *added)
{
    bool was_open = !source_is_closed(self, whole);
    grant_book *book = record_change(self->books, whole->id);
    grant *earlier = grant_of_group(book, added->group);
    book->cuts += was_open || (earlier && !text_equal(earlier->id, added->id));
    book->is_open = false;
    if (earlier)
        take_out(book, earlier);
    shape_copy(&grant_shape, LIST_ADD(&book->grants), added);
    qsort(book->grants.items, book->grants.count, sizeof(grant), by_id);
}

static json_t *grant_view(const source *whole, const grant *shown)
{
    json_t *view = json_pack("{ss}", "db", whole->name);
    shape_add_to_json(&grant_shape, shown, view);
    json_object_del(view, "id");
    return view;
}

/* A grant is stored only once an executor has read the source under it. */
void on_grant_add(sources *self, call *asked)
{
    const source *whole = source_requested(self, asked);
    if (!whole)
        return;
    __attribute__((cleanup(grant_release))) grant wanted = {0};
    failure why;
    if (!read_grant(asked, whole, &wanted, &why) ||
        !check_room(book_of(self, whole->id), &wanted, asked, &why)) {
        refuse_with(asked, &why);
        return;
    }
    const narrowed *tried = narrowed_try(self, whole, &wanted, asked);
    if (!tried)
        return;
    wanted.created_at = text_copy(clock_format(self->env->now).text);
    json_t *fields = json_pack("{sosbsI}", "grant", grant_view(whole, &wanted), "closed_now",
                               !source_is_closed(self, whole), "table_count",
                               (json_int_t)tried->seen.table_count);
    json_object_set_new(fields, "warnings",
                        tried->warnings ? json_incref(tried->warnings) : json_array());
    put_in(self, whole, &wanted);
    narrowed_drop_ungranted(self, whole->id);
    reply(asked, fields);
}

void on_grant_remove(sources *self, call *asked)
{
    const source *whole = source_requested(self, asked);
    if (!whole)
        return;
    grant_book *book = book_of(self, whole->id);
    grant *removed = grant_of_group(book, call_text(asked, "group"));
    if (!removed) {
        refuse(asked, KIND_NOT_FOUND, "the group %.200s has no grant on %s",
               field_text_or(asked->body->head, "group", "of that name"), whole->name);
        return;
    }
    record_touch(book);
    take_out(book, removed);
    book->cuts++;
    narrowed_drop_ungranted(self, whole->id);
    reply(asked, json_pack("{sI}", "grants_left", (json_int_t)book->grants.count));
}

/* The grants go too: kept, they would seem to hide what anyone can now read. */
void on_grant_open(sources *self, call *asked)
{
    const source *whole = source_requested(self, asked);
    if (!whole)
        return;
    grant_book *book = book_of(self, whole->id);
    json_int_t removed = book ? (json_int_t)book->grants.count : 0;
    if (book) {
        record_touch(book);
        while (book->grants.count > 0)
            take_out(book, book->grants.items);
        book->is_open = true;
        book->cuts++;
        narrowed_drop_ungranted(self, whole->id);
    }
    reply(asked, json_pack("{sI}", "removed", removed));
}

static int by_group(const void *left, const void *right)
{
    return strcmp(((const grant *)left)->group, ((const grant *)right)->group);
}

static void list_grants(const sources *self, const source *whole, json_t *fields)
{
    const grant_book *book = book_of(self, whole->id);
    json_array_append_new(field(fields, book ? "closed" : "open"), json_string(whole->name));
    if (!book || book->grants.count == 0)
        return;
    AUTO_FREE grant *borrowed = memory_new(book->grants.count, sizeof(grant));
    memcpy(borrowed, book->grants.items, book->grants.count * sizeof(grant));
    qsort(borrowed, book->grants.count, sizeof(grant), by_group);
    for (size_t i = 0; i < book->grants.count; i++)
        json_array_append_new(field(fields, "grants"), grant_view(whole, &borrowed[i]));
}

void on_grant_list(sources *self, call *asked)
{
    const source *only = NULL;
    if (call_field(asked, "name") && !(only = source_requested(self, asked)))
        return;
    json_t *fields = json_pack("{s[]s[]s[]}", "grants", "open", "closed");
    AUTO_RECORDS record_list own = sources_of(self, asked->who.tenant);
    for (size_t i = 0; i < own.count; i++)
        if (!only || own.items[i] == only)
            list_grants(self, own.items[i], fields);
    reply(asked, fields);
}
