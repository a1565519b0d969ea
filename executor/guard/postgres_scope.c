#include "executor/guard/postgres_scope.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/guard/cause.h"
#include "executor/guard/postgres_functions.h"
#include "executor/guard/text.h"

typedef struct {
    const char *name;       /* NULL for a function or subquery with no alias */
    const char *table_name; /* NULL unless it is a table or view */
    const json_t *relation; /* the guard's entry for it */
    bool is_function;       /* so its "row" may be a plain value */
    bool renamed;           /* by a list of column aliases, or by an alias for its join */
} from_item;

bool review_refuse(review *self, failure_cause cause, const tree *node, const char *format, ...)
{
    AUTO_BUFFER buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    query_refuse(self->why, cause, "%s", message.data);
    const tree *location = tree_field(node, "location");
    query_locate(self->query, location ? location->number : -1, self->why);
    return cause_name_at_offset(self->query, self->why);
}

static size_t item_count(const scope *self)
{
    return self->items.size / sizeof(from_item);
}

static from_item *item_at(const scope *self, size_t index)
{
    return (from_item *)self->items.data + index;
}

static bool is_partial(const from_item *item)
{
    return field_flag(item->relation, "partial");
}

static bool shows(const from_item *item, const char *column)
{
    return field_flag(field(item->relation, "columns"), column);
}

static bool hides(const from_item *item, const char *column)
{
    return json_is_false(field(field(item->relation, "columns"), column));
}

static bool refuse_all_columns(review *under, const tree *node, const from_item *item,
                               const char *construct)
{
    under->in_doubt = true;
    return review_refuse(under, CAUSE_NOT_ALLOWED, node,
                         "%s is not allowed on %s, which has hidden columns: name each column that "
                         "you need",
                         construct, item->table_name);
}

static bool refuse_column(review *under, const tree *node, const from_item *item,
                          const char *column)
{
    under->in_doubt = true;
    return review_refuse(under, CAUSE_UNKNOWN_COLUMN, node,
                         "the column %s.%s is hidden in this source, or does not exist",
                         item->table_name, column);
}

static bool names_cte(const scope *self, const char *name)
{
    for (; self; self = self->outer) {
        const tree *cte = self->first_cte;
        for (size_t i = 0; i < self->visible_cte_count; i++, cte = cte->next)
            if (text_equal(tree_text(cte->first, "ctename"), name))
                return true;
    }
    return false;
}

const char *schema_on_path(const json_t *guard, const char *group, const char *name)
{
    /* pg_catalog comes first on the path, and all its tables have this prefix. */
    if (text_starts_with(name, "pg_"))
        return NULL;
    size_t index;
    json_t *schema;
    json_array_foreach (field(guard, "search_path"), index, schema)
        if (field(field(field(guard, group), json_string_value(schema)), name))
            return json_string_value(schema);
    return NULL;
}

static const json_t *find_relation(const json_t *guard, const char *schema, const char *name)
{
    if (!schema)
        schema = schema_on_path(guard, "relations", name);
    return schema ? field(field(field(guard, "relations"), schema), name) : NULL;
}

/* These hold passwords, or read the server's files. */
static bool is_secret_catalog(const char *name)
{
    static const char *const names[] = {"pg_authid",
                                        "pg_shadow",
                                        "pg_user_mapping",
                                        "pg_user_mappings",
                                        "_pg_user_mappings",
                                        "user_mapping_options",
                                        "pg_subscription",
                                        "pg_file_settings",
                                        "pg_hba_file_rules",
                                        "pg_ident_file_mappings",
                                        NULL};
    return text_in(name, names);
}

static bool resolve_table(review *under, const tree *range, from_item *item)
{
    const char *schema = tree_text(range, "schemaname");
    const char *name = item->table_name = item->name;
    item->relation = find_relation(under->guard, schema, name);
    if (!item->relation && is_secret_catalog(name))
        return review_refuse(under, CAUSE_NOT_ALLOWED, range,
                             "%s is not allowed: it shows the server's secrets", name);
    if (item->relation && !field_flag(item->relation, "hidden"))
        return true;
    under->in_doubt = true;
    return !field_flag(under->guard, "restricted") ||
           review_refuse(under, CAUSE_UNKNOWN_TABLE, range,
                         "the table %s%s%s is hidden in this source, or does not exist",
                         schema ? schema : "", schema ? "." : "", name);
}

static bool append_item(scope *self, review *under, const tree *body, from_item item)
{
    const tree *alias = tree_field(body, "alias");
    if (alias)
        item.name = tree_text(alias, "aliasname");
    item.renamed = tree_field(alias, "colnames") != NULL;
    buffer_append(&self->items, &item, sizeof item);
    return !(item.renamed && is_partial(&item)) ||
           refuse_all_columns(under, body, &item, "a list of column aliases");
}

static bool check_joined(review *under, const tree *join, from_item *item)
{
    item->renamed |= tree_field(join, "alias") != NULL;
    if (!is_partial(item))
        return true;
    if (tree_flag(join, "isNatural"))
        return refuse_all_columns(under, join, item, "NATURAL JOIN");
    if (tree_field(join, "alias"))
        return refuse_all_columns(under, join, item, "an alias for a whole join");
    for (const tree *compared = tree_first(join, "usingClause"); compared;
         compared = compared->next)
        if (hides(item, tree_name(compared)))
            return refuse_column(under, join, item, tree_name(compared));
    return true;
}

static bool add_join(scope *self, review *under, const tree *join)
{
    size_t first = item_count(self);
    if (!scope_add(self, under, tree_field(join, "larg")) ||
        !scope_add(self, under, tree_field(join, "rarg")))
        return false;
    for (size_t i = first; i < item_count(self); i++)
        if (!check_joined(under, join, item_at(self, i)))
            return false;
    return !tree_field(join, "alias") || append_item(self, under, join, (from_item){0});
}

bool scope_add(scope *self, review *under, const tree *node)
{
    const tree *body = node->first;
    const char *type = body->key;
    if (text_equal(type, "JoinExpr"))
        return add_join(self, under, body);
    if (text_equal(type, "RangeTableSample"))
        return scope_add(self, under, tree_field(body, "relation"));

    from_item item = {.is_function = text_equal(type, "RangeFunction")};
    if (text_equal(type, "RangeVar")) {
        item.name = tree_text(body, "relname");
        bool is_cte = !tree_field(body, "schemaname") && names_cte(self, item.name);
        if (!is_cte && !resolve_table(under, body, &item))
            return false;
    }
    return append_item(self, under, body, item);
}

static bool check_star(const scope *self, review *under, const tree *reference)
{
    for (size_t i = 0; i < item_count(self); i++)
        if (is_partial(item_at(self, i)))
            return refuse_all_columns(under, reference, item_at(self, i), "*");
    return true;
}

/* A bare name is a column of the nearest level that has one, or else a whole row. */
static bool check_bare(const scope *self, review *under, const tree *reference, const char *name)
{
    for (bool settled = false; self && !settled; self = self->outer) {
        for (size_t i = 0; i < item_count(self); i++) {
            const from_item *item = item_at(self, i);
            if (hides(item, name)) {
                under->in_doubt = true;
                return review_refuse(
                    under, CAUSE_UNKNOWN_COLUMN, reference,
                    "the column %s.%s is hidden in this source; if you mean another "
                    "table's, put that table's name before it",
                    item->table_name, name);
            }
            if (is_partial(item) && text_equal(item->name, name) && !shows(item, name))
                return refuse_all_columns(under, reference, item, "a reference to the whole row");
            settled |= shows(item, name) && !item->renamed && !self->inside_from;
        }
    }
    return true;
}

/* `column` is NULL for a star. */
static bool check_field(const from_item *item, review *under, const tree *reference,
                        const char *column)
{
    if (!column)
        return !is_partial(item) || refuse_all_columns(under, reference, item, "*");
    if (shows(item, column) && !item->renamed)
        return true;
    if (is_partial(item))
        return refuse_column(under, reference, item, column);
    if (!postgres_field_may_call(under->guard, column, !item->is_function))
        return true;
    under->in_doubt = true;
    return review_refuse(under, CAUSE_NOT_ALLOWED, reference,
                         "this may call the function %s, which is not allowed", column);
}

static bool check_qualified(const scope *self, review *under, const tree *reference)
{

    const char *qualifier = tree_name_from_end(reference, "fields", 1);
    /* With a schema before it, the qualifier passes over aliases, to outer levels. */
    bool may_settle = tree_count(reference, "fields") == 2;
    bool settled = false;
    for (; self && !settled; self = self->outer) {
        for (size_t i = 0; i < item_count(self); i++) {
            const from_item *item = item_at(self, i);
            bool named = text_equal(item->name, qualifier);
            /* A function with no alias goes by a name that only the server works out. */
            if ((named || (item->is_function && !item->name)) &&
                !check_field(item, under, reference, tree_name_from_end(reference, "fields", 0)))
                return false;
            settled |= named && may_settle && !item->renamed && !self->inside_from;
        }
    }
    return true;
}

bool scope_check_column(const scope *self, review *under, const tree *reference)
{

    if (tree_count(reference, "fields") > 1)
        return check_qualified(self, under, reference);
    const char *name = tree_name_from_end(reference, "fields", 0);
    if (!name)
        return check_star(self, under, reference);
    return !field_flag(under->guard, "restricted") || check_bare(self, under, reference, name);
}
