#include "client/sources.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"

static const shape_field source_fields[] = {
    {"name", AS_TEXT(listed_source, name)},
    {"dialect", AS_TEXT(listed_source, dialect)},
    {"target", AS_TEXT(listed_source, target)},
    {"table_count", AS_INTEGER(listed_source, table_count)},
    {"options", AS_STRUCT(listed_source, options, source_options_shape)},
};
static const shape source_shape = {SHAPE_OF(listed_source, source_fields)};

static listed_source decode(const json_t *from)
{
    listed_source self;
    shape_decode(&source_shape, from, &self, (shape_rules){.lenient = true}, NULL);
    if (!self.name)
        self.name = text_copy("");
    if (!self.dialect)
        self.dialect = text_copy("");
    /* A level that only a newer broker knows must not read as the default, which shows the most. */
    const char *privacy = field_text(self.options.given, "privacy");
    if (privacy && !text_in(privacy, privacy_level_names))
        self.options.privacy = PRIVACY_LEVEL_SCHEMA;
    return self;
}

listed_source source_of_reply(const message *reply)
{
    return decode(field(reply->head, "source"));
}

void listed_source_release(listed_source *self)
{
    shape_release(&source_shape, self);
}

source_list sources_of_reply(const message *reply)
{
    source_list sources = {0};
    size_t index;
    json_t *source;
    json_array_foreach (field(reply->head, "sources"), index, source)
        *LIST_ADD(&sources) = decode(source);
    return sources;
}

void source_list_release(source_list *self)
{
    for (size_t index = 0; index < self->count; index++)
        listed_source_release(&self->items[index]);
    free(self->items);
    *self = (source_list){0};
}

static json_t *unpack_catalog(const message *reply, failure *why)
{
    const bytes *packed = message_part(reply, 0);
    return unpack_document(bytes_data(packed), bytes_size(packed), why);
}

json_t *database_of_reply(const message *reply, failure *why)
{
    json_auto_t *catalog = unpack_catalog(reply, why);
    if (!catalog)
        return NULL;
    json_t *database = json_deep_copy(field(reply->head, "source"));
    fields_copy(database, catalog, (const char *[]){"server_version", "timezone", "tables", NULL});
    return database;
}

bool catalog_of_reply(const message *reply, source_catalog *out, failure *why)
{
    *out = (source_catalog){0};
    json_auto_t *document = unpack_catalog(reply, why);
    return document && catalog_decode(document, out, why);
}
