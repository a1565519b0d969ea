#include "gateway/api/input.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/documents.h"
#include <stdlib.h>
#include <string.h>

static bool check_fields(json_t *body, const char *const *known, failure *why)
{
    if (!json_is_object(body))
        return fail(why, KIND_INVALID_REQUEST, "the body must be a JSON object");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (body, name, value) {
        if (!known || text_in(name, known))
            continue;
        AUTO_BUFFER buffer list = {0};
        for (size_t i = 0; known[i]; i++)
            buffer_printf(&list, "%s%s", i > 0 ? ", " : "", known[i]);
        return fail(why, KIND_INVALID_REQUEST, "unknown field '%.100s'; this route takes %s", name,
                    buffer_text(&list));
    }
    return true;
}

json_t *input_object(exchange *http, const char *const *known)
{
    const buffer *text = exchange_body(http);
    failure why;
    json_auto_t *body = document_parse(buffer_text(text), text->size, &why);
    if (body && check_fields(body, known, &why))
        return json_incref(body);
    exchange_fail(http, &why);
    return NULL;
}

void input_copy_query(const exchange *http, message *request, const char *name)
{
    const char *value = exchange_query(http, name);
    if (value)
        field_set_text(request->head, name, value);
}

message *input_request(const exchange *http, const char *type, const char *argument_field)
{
    message *request = message_new(type);
    input_copy_query(http, request, "tenant");
    if (exchange_argument(http))
        field_set_text(request->head, argument_field, exchange_argument(http));
    return request;
}

bool input_copy_counts(exchange *http, json_t *fields, const char *const *names)
{
    for (; *names; names++) {
        const char *text = exchange_query(http, *names);
        if (text && text[strspn(text, "0123456789")] != '\0') {
            failure why;
            fail(&why, KIND_INVALID_REQUEST, "%s must be a whole number, not '%.40s'", *names,
                 text);
            exchange_fail(http, &why);
            return false;
        }
        if (text)
            field_set_integer(fields, *names, strtoll(text, NULL, 10));
    }
    return true;
}

bool input_choose_rows(exchange *http, message *request)
{
    field_set_flag(request->head, "groups", true);
    return input_copy_counts(http, request->head, (const char *[]){"offset", "limit", NULL});
}

static bool is_printable_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return *text == '\0';
}

bool input_copy_idempotency_key(exchange *http, json_t *request)
{
    const char *header = exchange_header(http, "Idempotency-Key");
    if (!header)
        return true;
    /* The header's specification puts the key in quotes, and most clients leave them out. */
    size_t size = strlen(header);
    bool is_quoted = size >= 2 && header[0] == '"' && header[size - 1] == '"';
    AUTO_FREE char *key = is_quoted ? text_copy_size(header + 1, size - 2) : text_copy(header);
    failure why;
    if (!*key || !is_printable_ascii(key)) {
        fail(&why, KIND_INVALID_REQUEST, "Idempotency-Key must be printable ASCII, and not empty");
    } else if (field(request, "idempotency_key") &&
               !text_equal(field_text(request, "idempotency_key"), key)) {
        fail(&why, KIND_INVALID_REQUEST,
             "the header Idempotency-Key and the field \"idempotency_key\" differ; send only one");
    } else {
        field_set_text(request, "idempotency_key", key);
        return true;
    }
    exchange_fail(http, &why);
    return false;
}
