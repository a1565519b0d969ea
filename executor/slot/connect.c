#include "executor/slot/connect.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/options.h"
#include "proto/pack.h"
#include <assert.h>
#include <string.h>

/* The tables are packed once: the whole catalog is the shown one's map with one more entry. */
static bytes *with_guard(const bytes *shown, const json_t *guard)
{
    enum { FIRST_SMALL_MAP = 0x80, LAST_SMALL_MAP = 0x8F };
    buffer whole = {0};
    buffer_append(&whole, bytes_data(shown), bytes_size(shown));
    unsigned char *header = (unsigned char *)whole.data;
    assert(*header >= FIRST_SMALL_MAP && *header < LAST_SMALL_MAP);
    ++*header;
    json_auto_t *key = json_string("guard");
    pack_append(&whole, key);
    pack_append(&whole, guard);
    return bytes_from_buffer(&whole);
}

static void add_catalog(message *result, json_t *catalog)
{
    json_auto_t *guard = json_incref(field(catalog, "guard"));
    json_object_del(catalog, "guard");
    AUTO_BYTES bytes *shown = pack_document(catalog);
    AUTO_BYTES bytes *whole = guard ? with_guard(shown, guard) : bytes_retain(shown);
    message_add_part(result, whole);
    message_add_part(result, shown);
    field_set_integer(result->head, "table_count",
                      (int64_t)json_array_size(field(catalog, "tables")));
}

static bool read_catalog(const dialect *kind, const source_config *config, source_call *call,
                         message *result, failure *why)
{
    void *session = kind->open(config, call, why);
    if (!session)
        return false;
    json_t *catalog =
        json_pack("{siss sn s[]}", "v", 1, "dialect", kind->name, "server_version", "tables");
    field_set_text(catalog, "timezone", field_text_or(config->options, "timezone", "UTC"));
    bool read = kind->introspect(session, call, catalog, why);
    kind->close(session);
    if (read)
        add_catalog(result, catalog);
    json_decref(catalog);
    return read;
}

/* Sets the result's `target` and `password`. A stored target has been through all this before. */
static bool settle_target(const dialect *kind, const json_t *request, json_t *result, failure *why)
{
    const json_t *source = field(request, "source");
    const char *given = field_text_or(source, "target", "");
    field_set_text(result, "target", given);
    field_set_text(result, "password", field_text(request, "password"));
    if (field(source, "dialect"))
        return true;

    AUTO_FREE char *target = NULL;
    AUTO_FREE char *password = NULL;
    if (!kind->parse_target(given, &target, &password, why))
        return false;
    if (password && !text_is_utf8(password, strlen(password)))
        return fail(why, KIND_INVALID_REQUEST, "the password is not UTF-8");
    field_set_text(result, "target", target);
    if (!field(result, "password"))
        field_set_text(result, "password", password);
    return field_flag(request, "any_path") || !kind->confine ||
           kind->confine(target, field(request, "folders"), why);
}

bool connect_source(source_call *call, const json_t *request, message *result, failure *why)
{
    const json_t *source = field(request, "source");
    const json_t *options = field(source, "options");
    const dialect *kind = dialect_named(field_text(source, "dialect"));
    if (!kind)
        kind = dialect_for_target(field_text_or(source, "target", ""), why);
    if (!kind || !options_check(options, kind, why))
        return false;

    bool connected = settle_target(kind, request, result->head, why);
    if (connected) {
        source_config config = {.target = field_text(result->head, "target"),
                                .password = field_text(result->head, "password"),
                                .options = options};
        connected = read_catalog(kind, &config, call, result, why);
    }
    if (connected) {
        field_set_text(result->head, "dialect", kind->name);
        return true;
    }
    json_object_del(result->head, "target");
    json_object_del(result->head, "password");
    /* There is no query here to repair: what failed is the source as it was given. */
    if (failure_is(why, KIND_EXECUTION_FAILED) || failure_is(why, KIND_INVALID_SQL))
        fail(why, KIND_INVALID_REQUEST, "%s", why->message);
    return false;
}
