/* Gathers what the PostgreSQL guard must know about one database. */
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/postgres_functions.h"
#include "executor/source/postgres_extensions.h"
#include "executor/source/postgres_path.h"
#include "executor/source/postgres_schema.h"
#include <string.h>
#include <strings.h>

/* Objects from 16384 on were made after initdb. A row's xmin changes with each ALTER, and unlike
 * pg_class's size estimates, not with ordinary use. */
static const char fingerprint_sql[] =
    "SELECT (SELECT coalesce(sum(hashtext(concat_ws(' ', setrole, setdatabase, setconfig))), 0)"
    "  FROM pg_db_role_setting WHERE setrole IN (0, quote_ident(session_user)::regrole)"
    "   AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())))"
    " || '/' || count(*) || ':' || coalesce(sum(hashtextextended(fact, 0)), 0) FROM ("
    " SELECT concat_ws(' ', c.oid, c.relnamespace, c.relname, c.relacl, c.relispopulated,"
    "   CASE WHEN c.relrowsecurity THEN row_security_active(c.oid) END,"
    "   (SELECT sum(hashtext(concat_ws(' ', attnum, attname, atttypid, attacl))) FROM pg_attribute"
    "    WHERE attrelid = c.oid AND attnum > 0))"
    "  FROM pg_class c WHERE c.oid >= 16384 AND c.relpersistence <> 't'"
    "   AND c.relkind IN ('r', 'p', 'v', 'm', 'f')"
    " UNION ALL SELECT concat_ws(' ', oid, nspname, has_schema_privilege(oid, 'USAGE'))"
    "  FROM pg_namespace WHERE nspname !~ '^pg_'"
    " UNION ALL SELECT concat_ws(' ', inhrelid, inhparent) FROM pg_inherits"
    " UNION ALL SELECT concat_ws(' ', oid, xmin) FROM pg_rewrite WHERE oid >= 16384"
    " UNION ALL SELECT concat_ws(' ', oid, xmin) FROM pg_policy"
    " UNION ALL SELECT concat_ws(' ', oid, xmin) FROM pg_proc WHERE oid >= 16384"
    " UNION ALL SELECT concat_ws(' ', oid, xmin) FROM pg_operator WHERE oid >= 16384"
    " UNION ALL SELECT concat_ws(' ', oid, xmin) FROM pg_enum) facts (fact)";

/* "builtin", "own", or "+" and the name of its extension. */
#define ORIGIN_OF_P                                                                                \
    " CASE WHEN p.oid < 16384 THEN 'builtin' ELSE coalesce((SELECT '+' || x.extname"               \
    "  FROM pg_depend e JOIN pg_extension x ON x.oid = e.refobjid"                                 \
    "  WHERE e.classid = 'pg_proc'::regclass AND e.objid = p.oid AND e.deptype = 'e'),"            \
    "  'own') END"

/* An aggregate is marked immutable whatever it runs, so it takes the worst of its parts. A function
 * with a built-in's name and arguments, and no other way to be called, is shadowed: only a call
 * with its schema reaches it. */
enum { F_SCHEMA, F_NAME, F_ORIGIN, F_VOLATILITY, F_LEAST, F_MOST, F_TAKES_ROW, F_SHADOWED };
static const char functions_sql[] =
    "SELECT n.nspname, p.proname," ORIGIN_OF_P ","
    " CASE WHEN p.prokind = 'a' THEN (SELECT max(s.provolatile::text) FROM pg_aggregate a"
    "  JOIN pg_proc s ON s.oid IN (a.aggtransfn, a.aggfinalfn, a.aggcombinefn, a.aggmtransfn,"
    "   a.aggminvtransfn, a.aggmfinalfn) WHERE a.aggfnoid = p.oid) ELSE p.provolatile::text END,"
    " p.pronargs - p.pronargdefaults, CASE WHEN p.provariadic = 0 THEN p.pronargs ELSE 1000 END,"
    " coalesce(t.typcategory IN ('C', 'P') OR p.provariadic <> 0, false),"
    " p.oid >= 16384 AND p.proargnames IS NULL AND p.pronargdefaults = 0 AND p.provariadic = 0"
    "  AND EXISTS (SELECT FROM pg_proc b WHERE b.proname = p.proname AND b.oid < 16384"
    "   AND b.pronamespace = 'pg_catalog'::regnamespace AND b.proargtypes = p.proargtypes"
    "   AND b.provariadic = 0)"
    " FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace AND n.nspname !~ '^pg_temp'"
    " LEFT JOIN pg_type t ON t.oid = p.proargtypes[0]"
    " WHERE p.prokind <> 'p' AND NOT 'internal'::regtype::oid = ANY (p.proargtypes)";

/* Which overload of a built-in operator's name is meant takes the server's type analysis, so only
 * new names are listed. */
enum { O_SCHEMA, O_FUNCTION, O_ORIGIN, O_VOLATILITY, O_NAME };
static const char operators_sql[] =
    "SELECT n.nspname, p.proname," ORIGIN_OF_P ", p.provolatile, o.oprname"
    " FROM pg_operator o JOIN pg_proc p ON p.oid = o.oprcode"
    " JOIN pg_namespace n ON n.oid = p.pronamespace"
    " WHERE o.oid >= 16384 AND o.oprname NOT IN (SELECT oprname FROM pg_operator WHERE oid < "
    "16384)";

static const char text_types_sql[] =
    "SELECT oid FROM pg_type WHERE oid >= 16384 AND typcategory IN ('E', 'S')";

char *postgres_read_fingerprint(postgres_link *link, source_call *call, failure *why)
{
    AUTO_RESULT PGresult *rows = postgres_link_ask(link, call, fingerprint_sql, why);
    return rows ? text_copy(PQgetvalue(rows, 0, 0)) : NULL;
}

bool postgres_same_settings(const char *fingerprint, const char *other)
{
    return other && strncmp(fingerprint, other, strcspn(fingerprint, "/") + 1) == 0;
}

/* The object under `key`, made if need be. */
static json_t *branch(json_t *parent, const char *key)
{
    if (!field(parent, key))
        json_object_set_new(parent, key, json_object());
    return field(parent, key);
}

static void add_relations(json_t *guard, json_t *relations)
{
    const char *oid;
    json_t *relation;
    json_object_foreach (relations, oid, relation) {
        json_t *schema = branch(branch(guard, "relations"), field_text(relation, "schema"));
        json_t *entry = branch(schema, field_text(relation, "name"));
        if (field_flag(relation, "hidden")) {
            field_set_flag(entry, "hidden", true);
            continue;
        }
        field_set_flag(entry, "partial", field_flag(relation, "partial"));
        const char *name;
        json_t *column;
        json_object_foreach (field(relation, "columns"), name, column)
            field_set(branch(entry, "columns"), name, field(column, "visible"));
    }
}

static bool names_function(const char *named, const PGresult *rows, int row)
{
    const char *name = PQgetvalue(rows, row, F_NAME);
    AUTO_FREE char *qualified = text_format("%s.%s", PQgetvalue(rows, row, F_SCHEMA), name);
    return strcasecmp(named, name) == 0 || strcasecmp(named, qualified) == 0;
}

/* These set the role or a setting, or run text as a query that could. */
static bool can_change_asker(const char *name)
{
    return text_equal(name, "set_config") || text_starts_with(name, "query_to_xml") ||
           text_equal(name, "ts_stat") || text_equal(name, "ts_rewrite") ||
           text_starts_with(name, "crosstab") || text_starts_with(name, "dblink");
}

static bool is_named_by_owner(const postgres_link *link, const PGresult *rows, int row)
{
    const source_options *options = link->config->options;
    const char *name = PQgetvalue(rows, row, F_NAME);
    if (options->grants && can_change_asker(name))
        return false;
    const text_list *named = &options->functions;
    for (size_t i = 0; i < named->count; i++)
        if (names_function(named->items[i], rows, row))
            return true;
    return false;
}

static void warn_of_unknown_functions(const postgres_link *link, const PGresult *rows,
                                      json_t *warnings)
{
    const text_list *named = &link->config->options->functions;
    for (size_t i = 0; i < named->count; i++) {
        bool known = false;
        for (int row = 0; !known && row < PQntuples(rows); row++)
            known = names_function(named->items[i], rows, row);
        if (!known)
            json_array_append_new(warnings, notice_new("unmatched_pattern",
                                                       "the database has no function '%s'; write "
                                                       "NAME or SCHEMA.NAME, with no arguments",
                                                       named->items[i]));
    }
}

/* For a row of functions_sql, or of operators_sql, which starts the same way. */
static bool is_allowed(const PGresult *rows, int row, bool restricted)
{
    const char *origin = PQgetvalue(rows, row, F_ORIGIN);
    char volatility = PQgetvalue(rows, row, F_VOLATILITY)[0];
    /* The guard cannot see what the body of the database's own function reads. */
    if (text_equal(origin, "own"))
        return volatility != 'v' && !restricted;
    if (origin[0] == '+')
        return postgres_extension_computes(origin + 1, PQgetvalue(rows, row, F_NAME),
                                           volatility == 'i');
    builtin_class class = postgres_builtin_class(PQgetvalue(rows, row, F_NAME));
    if (class == BUILTIN_DESCRIBES)
        return !restricted;
    return volatility == 'i' || class == BUILTIN_COMPUTES;
}

/* A grant does not keep a query from reading who asks, where the source's own lists would not. */
static bool reads_asker(const postgres_link *link, const PGresult *rows, int row)
{
    const source_options *options = link->config->options;
    return options->allow.count + options->deny.count == 0 &&
           text_equal(PQgetvalue(rows, row, F_ORIGIN), "builtin") &&
           text_equal(PQgetvalue(rows, row, F_NAME), "current_setting");
}

static int64_t verdict_of(const postgres_link *link, const PGresult *rows, int row, bool restricted)
{
    if (is_allowed(rows, row, restricted) || is_named_by_owner(link, rows, row) ||
        reads_asker(link, rows, row))
        return VERDICT_ALLOWED;
    size_t least = strtoul(PQgetvalue(rows, row, F_LEAST), NULL, 10);
    size_t most = strtoul(PQgetvalue(rows, row, F_MOST), NULL, 10);
    bool takes_row = least <= 1 && postgres_flag(rows, row, F_TAKES_ROW);
    return verdict_refusing(least, most) | (takes_row ? VERDICT_TAKES_ROW : 0);
}

static bool add_functions(postgres_link *link, source_call *call, json_t *guard, failure *why)
{
    AUTO_RESULT PGresult *rows = postgres_link_ask(link, call, functions_sql, why);
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *name = PQgetvalue(rows, row, F_NAME);
        if (text_equal(PQgetvalue(rows, row, F_ORIGIN), "builtin") &&
            postgres_builtin_class(name) == BUILTIN_COMPUTES)
            continue;
        const char *group = postgres_flag(rows, row, F_SHADOWED) ? "shadowed" : "functions";
        json_t *schema = branch(branch(guard, group), PQgetvalue(rows, row, F_SCHEMA));
        field_set_integer(schema, name,
                          field_integer(schema, name, 0) |
                              verdict_of(link, rows, row, field_flag(guard, "restricted")));
    }
    if (rows && !call->run)
        warn_of_unknown_functions(link, rows, call->warnings);
    return rows != NULL;
}

static bool add_operators(postgres_link *link, source_call *call, json_t *guard, failure *why)
{
    AUTO_RESULT PGresult *rows = postgres_link_ask(link, call, operators_sql, why);
    for (int row = 0; row < PQntuples(rows); row++) {
        /* Such as pg_trgm's, which follow a setting. */
        bool follows_setting = PQgetvalue(rows, row, O_ORIGIN)[0] == '+' &&
                               text_equal(PQgetvalue(rows, row, O_VOLATILITY), "s");
        if (!follows_setting && !is_allowed(rows, row, field_flag(guard, "restricted")) &&
            !is_named_by_owner(link, rows, row))
            field_set_flag(branch(guard, "operators"), PQgetvalue(rows, row, O_NAME), true);
    }
    return rows != NULL;
}

static bool add_text_types(postgres_link *link, source_call *call, json_t *guard, failure *why)
{
    AUTO_RESULT PGresult *rows = postgres_link_ask(link, call, text_types_sql, why);
    for (int row = 0; row < PQntuples(rows); row++)
        field_set_flag(branch(guard, "text_types"), PQgetvalue(rows, row, 0), true);
    return rows != NULL;
}

/* Of what a catalog would show, but for estimates, which change with ordinary use. */
static digest digest_of_shown(json_t *relations)
{
    AUTO_BUFFER buffer facts = {0};
    const char *oid;
    json_t *relation;
    json_object_foreach (relations, oid, relation) {
        if (field_flag(relation, "hidden"))
            continue;
        json_auto_t *lasting = json_copy(relation);
        json_object_del(lasting, "row_count");
        buffer_append_text(&facts, oid);
        json_append(&facts, lasting);
    }
    return digest_of(buffer_text(&facts), facts.size);
}

json_t *postgres_read_guard(postgres_link *link, source_call *call, access_rules *rules,
                            json_t **relations, failure *why)
{
    /* The fingerprint comes first, so a change made meanwhile is noticed later. */
    AUTO_FREE char *fingerprint = postgres_read_fingerprint(link, call, why);
    if (!fingerprint)
        return NULL;
    json_auto_t *guard = json_pack("{sssb}", "fingerprint", fingerprint, "restricted",
                                   postgres_is_restricted(link, rules));
    json_auto_t *read = postgres_read_relations(link, call, rules, why);
    if (!read || !postgres_read_path(link, call, guard, why) ||
        !add_functions(link, call, guard, why) || !add_operators(link, call, guard, why) ||
        !add_text_types(link, call, guard, why))
        return NULL;
    add_relations(guard, read);
    postgres_mark_bare(guard, read);
    field_set_text(guard, "shown", digest_of_shown(read).hex);
    field_set_integer(guard, "server", PQserverVersion(link->connection) / 10000);
    if (relations)
        *relations = json_incref(read);
    return json_incref(guard);
}
