#include "gateway/documents.h"
#include "client/sources.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <openssl/evp.h>
#include <string.h>

/* Leaves room, within the protocol's 32 levels, for the message around a caller's document. */
enum { DEPTH_MAX = 24 };

static bool is_shallow(const json_t *value, int levels_left)
{
    if (levels_left == 0)
        return false;
    const char *name = NULL;
    size_t index = 0;
    json_t *child = NULL;
    json_object_foreach ((json_t *)value, name, child)
        if (!is_shallow(child, levels_left - 1))
            return false;
    json_array_foreach (value, index, child)
        if (!is_shallow(child, levels_left - 1))
            return false;
    return true;
}

size_t document_mark_size(const char *text, size_t size)
{
    static const char mark[] = "\xEF\xBB\xBF";
    return size >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

json_t *document_parse(const char *text, size_t size, failure *why)
{
    size_t skip = document_mark_size(text, size);
    json_error_t error;
    json_auto_t *value = json_loadb(text + skip, size - skip, JSON_REJECT_DUPLICATES, &error);
    if (!value) {
        fail(why, KIND_INVALID_REQUEST, "not valid JSON: %s (line %d, column %d)",
             json_error_code(&error) == json_error_null_character ? "text cannot hold \\u0000"
                                                                  : error.text,
             error.line, error.column);
        return NULL;
    }
    if (!is_shallow(value, DEPTH_MAX)) {
        fail(why, KIND_INVALID_REQUEST, "the JSON is nested more than %d levels deep", DEPTH_MAX);
        return NULL;
    }
    return json_incref(value);
}

json_t *document_load(const char *name, failure *why)
{
    AUTO_FREE char *relative = text_format("../share/askq/gateway/%s", name);
    AUTO_FREE char *path = path_beside_program(relative);
    json_error_t error;
    json_t *value = json_load_file(path, 0, &error);
    if (!value)
        fail(why, KIND_INVALID_REQUEST, "cannot read %s: %s", path, error.text);
    return value;
}

json_t *document_of_reply(const message *reply)
{
    static const char *const envelope[] = {"v", "type", "id", "parts"};
    json_t *fields = json_copy(reply->head);
    for (size_t i = 0; i < COUNT_OF(envelope); i++)
        json_object_del(fields, envelope[i]);
    return fields;
}

json_t *document_of_database(const message *reply, failure *why)
{
    json_t *database = database_of_reply(reply, why);
    size_t t = 0;
    size_t c = 0;
    json_t *listed = NULL;
    json_t *column = NULL;
    json_array_foreach (field(database, "tables"), t, listed)
        json_array_foreach (field(listed, "columns"), c, column)
            json_object_del(column, "values"); /* the planner's index, and most of the bytes */
    return database;
}

static json_t *link_to(const char *route, const char *token)
{
    const char *base = setting_text("public_url");
    size_t size = base ? strlen(base) : 0;
    while (size > 0 && base[size - 1] == '/')
        size--;
    return json_sprintf("%.*s/%s/%s", (int)size, base ? base : "", route, token);
}

void document_link_run(json_t *run)
{
    size_t index = 0;
    json_t *artifact = NULL;
    json_array_foreach (field(run, "artifacts"), index, artifact) {
        const char *token = field_text(artifact, "token");
        if (token)
            json_object_set_new(artifact, "url", link_to("artifacts", token));
        json_object_del(artifact, "token");
    }
    json_t *answer = field(run, "answer");
    const char *token = field_text(answer, "export_token");
    if (token) {
        json_object_set_new(answer, "csv_url", link_to("exports/csv", token));
        json_object_set_new(answer, "json_url", link_to("exports/json", token));
        json_object_set_new(answer, "xlsx_url", link_to("exports/xlsx", token));
        json_object_del(answer, "export_token");
    }
}

json_t *document_of_base64(const char *data, size_t size)
{
    AUTO_FREE char *encoded = memory_new(size / 3 + 2, 4);
    EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)data, (int)size);
    return json_string(encoded);
}
