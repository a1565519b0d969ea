#include "executor/reader/connect.h"
#include "common/text.h"
#include "executor/profile/personal.h"
#include "executor/source/options.h"
#include "proto/file_format.h"
#include <string.h>

static const dialect *dialect_of_path(const dialect *by_ending, const char *path)
{
    for (size_t i = 0; i < dialect_count(); i++) {
        const driver *engine = driver_of(dialect_at(i));
        if (engine->claims && engine->claims(path))
            return dialect_at(i);
    }
    return by_ending;
}

static bool confine(const driver *engine, const order *given, const char *target, failure *why)
{
    AUTO_TEXTS text_list folders = {0};
    text_list_copy(&folders, &given->folders);
    AUTO_FREE char *uploads = uploads_path();
    if (given->uploader)
        *LIST_ADD(&folders) = text_format("%s/%s", uploads, given->uploader);
    return given->any_path || !engine->confine || engine->confine(target, &folders, why);
}

bool connect_resolve(const order *given, order_report *report, failure *why)
{
    const dialect *language = dialect_find(given->source->dialect);
    const driver *engine = driver_of(language);
    if (!engine->parse_target(given->source->target, &report->target, &report->password, why))
        return false;
    if (report->password && !text_is_utf8(report->password, strlen(report->password)))
        return fail(why, KIND_INVALID_REQUEST, "the password is not UTF-8");
    if (!confine(engine, given, report->target, why))
        return false;
    if (language->is_file)
        language = dialect_of_path(language, report->target);
    report->dialect = text_copy(language->name);
    return true;
}

static bytes *pack_catalog(const source_catalog *catalog)
{
    buffer packed = {0};
    shape_pack(&source_catalog_shape, catalog, &packed);
    return bytes_from_buffer(&packed);
}

bool connect_read_catalog(seat *at, source_call *call, order_report *report, channel_parts *parts,
                          failure *why)
{
    const source_options *options = at->config.options;
    __attribute__((cleanup(catalog_release)))
    source_catalog catalog = {.version = CATALOG_VERSION,
                              .dialect = text_copy(at->language->name),
                              .timezone = text_copy(options->timezone ? options->timezone : "UTC")};
    if (!options_check(options, at->language, why) || !seat_open(at, call, why) ||
        !at->engine->introspect(at->session, call, &catalog, why) ||
        !personal_withhold(&catalog, options, call->warnings, why)) {
        /* There is no query here to repair: what failed is the source as it was given. */
        if (failure_is(why, KIND_EXECUTION_FAILED) || failure_is(why, KIND_INVALID_SQL))
            failure_reword(why, KIND_INVALID_REQUEST, "%s", why->message);
        return false;
    }
    source_catalog own = catalog;
    own.names.count = 0;
    source_catalog shown = own;
    shown.guard = NULL;
    parts->items[1] = pack_catalog(&shown);
    parts->items[0] = catalog.guard ? pack_catalog(&own) : bytes_retain(parts->items[1]);
    if (catalog.names.count > 0)
        parts->items[2] =
            pack_catalog(&(source_catalog){.version = CATALOG_VERSION, .names = catalog.names});
    report->table_count = (int64_t)catalog.tables.count;
    for (size_t i = 0; i < catalog.tables.count; i++)
        report->by_person |= catalog.tables.items[i].by_person;
    return true;
}
