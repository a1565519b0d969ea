#include "proto/source.h"
#include "common/json.h"
#include "proto/pack.h"

enum { OPTIONS_MAX_BYTES = 64 << 10 };

const char *const privacy_level_names[] = {"schema", "samples", "results", NULL};
static const char *const decimal_names[] = {"auto", "point", "comma", NULL};
static const char *const date_order_names[] = {"auto", "dmy", "mdy", "ymd", NULL};

static const shape_field list_fields[] = {
    {"allow", AS_TEXTS(grant_lists, allow)},
    {"deny", AS_TEXTS(grant_lists, deny)},
};
static const shape lists_shape = {SHAPE_OF(grant_lists, list_fields)};

static const shape_field term_fields[] = {
    {"lists", AS_STRUCTS(grant_terms, lists, lists_shape)},
    {"role", AS_TEXT(grant_terms, role)},
};
const shape grant_terms_shape = {SHAPE_OF(grant_terms, term_fields)};

static const shape_field asker_fields[] = {
    {"user", AS_TEXT(task_asker, user), .required = true},
    {"attributes", AS_OBJECT(task_asker, attributes)},
};
const shape task_asker_shape = {SHAPE_OF(task_asker, asker_fields)};

static const shape_field option_fields[] = {
    {"allow", AS_TEXTS(source_options, allow)},
    {"deny", AS_TEXTS(source_options, deny)},
    {"functions", AS_TEXTS(source_options, functions)},
    {"privacy", AS_CHOICE(source_options, privacy, privacy_level_names),
     .fallback = PRIVACY_LEVEL_RESULTS},
    {"timezone", AS_TEXT(source_options, timezone)},
    {"max_timeout", AS_SECONDS(source_options, max_timeout)},
    {"max_rows", AS_INTEGER(source_options, max_rows), .min = 1},
    {"max_concurrent", AS_INTEGER(source_options, max_concurrent), .min = 1},
    {"site", AS_TEXT(source_options, site)},
    {"immutable", AS_FLAG(source_options, immutable)},
    {"personal", AS_TEXTS(source_options, personal)},
    {"grants", AS_OPTIONAL(source_options, grants, grant_terms_shape)},
    {"delimiter", AS_TEXT(source_options, files.delimiter)},
    {"encoding", AS_TEXT(source_options, files.encoding)},
    {"decimal", AS_CHOICE(source_options, files.decimal, decimal_names)},
    {"date_order", AS_CHOICE(source_options, files.date_order, date_order_names)},
    {"header_row", AS_INTEGER(source_options, files.header_row), .fallback = HEADER_ROW_UNSAID,
     .max = HEADER_ROW_MAX},
};
const shape source_options_shape = {SHAPE_OF(source_options, option_fields),
                                    KEEPS_ORIGINAL(source_options, given)};

static const shape_field source_fields[] = {
    {"id", AS_TEXT(source_info, id)},
    {"revision", AS_INTEGER(source_info, revision)},
    {"name", AS_TEXT(source_info, name)},
    {"dialect", AS_TEXT(source_info, dialect)},
    {"options", AS_STRUCT(source_info, options, source_options_shape)},
    {"catalog", AS_TEXT(source_info, catalog)},
    {"notes", AS_TEXT(source_info, notes)},
    {"names", AS_TEXT(source_info, names)},
    {"target", AS_TEXT(source_info, target)},
    {"secret", AS_TEXT(source_info, secret)},
};
const shape source_info_shape = {SHAPE_OF(source_info, source_fields)};

/* A client may send back all that it was shown, so an option that is unchanged is not checked. */
static bool check_changes(const json_t *stored, json_t *changes, failure *why)
{
    json_auto_t *differing = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (changes, name, value)
        if (!json_equal(value, json_object_get(stored, name)))
            json_object_set(differing, name, value);
    source_options checked;
    shape_rules rules = {.refuses_unknown = true, .noun = "option"};
    if (!shape_decode(&source_options_shape, differing, &checked, rules, why))
        return false;
    shape_release(&source_options_shape, &checked);
    return true;
}

bool source_options_hide(const source_options *self)
{
    return self->allow.count > 0 || self->deny.count > 0 || self->grants;
}

bool source_options_change(const source_options *stored, const json_t *changes, source_options *out,
                           json_t *warnings, failure *why)
{
    shape_init(&source_options_shape, out);
    if (changes && !json_is_object(changes))
        return fail(why, KIND_INVALID_REQUEST, "\"options\" must be a JSON object");
    if (field(changes, "grants"))
        return fail(why, KIND_INVALID_REQUEST, "grants are no option: use `askq grant add`");
    json_t *before = stored ? stored->given : NULL;
    json_auto_t *merged = fields_merged(before, (json_t *)changes);
    AUTO_BYTES bytes *packed = pack_document(merged);
    if (bytes_size(packed) > OPTIONS_MAX_BYTES)
        return fail(why, KIND_INVALID_REQUEST,
                    "options are plain values and lists, at most %d bytes in all",
                    OPTIONS_MAX_BYTES);
    shape_rules rules = {.lenient = true, .warnings = warnings, .noun = "option"};
    return check_changes(before, (json_t *)changes, why) &&
           shape_decode(&source_options_shape, merged, out, rules, NULL);
}
