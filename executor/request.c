#include "executor/request.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/source/options.h"

enum { DEFAULT_TIMEOUT_MS = 30000 };

static int64_t timeout_ms(const task *from)
{
    const json_t *fields = task_fields(from);
    if (text_equal(task_kind(from), "connect"))
        return setting_integer("schema_timeout") * 1000;
    return options_limit_ms(field(field(fields, "source"), "options"),
                            field_integer(fields, "timeout_ms", DEFAULT_TIMEOUT_MS));
}

message *request_new(const task *from)
{
    static const char *const passed[] = {"kind",    "run",    "by_model", "sql", "queries",
                                         "row_cap", "format", "digest",   NULL};
    message *request = NEW(message);
    request->head = json_object();
    fields_copy(request->head, task_fields(from), passed);
    field_set_integer(request->head, "timeout_ms", timeout_ms(from));
    return request;
}

bool request_add_source(message *request, const task *from, const fernet *keys, failure *why)
{
    static const char *const passed[] = {"source", "password", "any_path", "folders", NULL};
    fields_copy(request->head, task_fields(from), passed);
    const char *secret = field_text(field(request->head, "source"), "secret");
    if (field(request->head, "password") || !secret || !*secret)
        return true;
    AUTO_FREE char *password = fernet_open(keys, secret, why);
    field_set_text(request->head, "password", password);
    return password != NULL;
}

bool result_seal_password(message *result, const fernet *keys, failure *why)
{
    if (!json_object_get(result->head, "password"))
        return true;
    const char *password = field_text_or(result->head, "password", "");
    AUTO_FREE char *secret = *password ? fernet_seal(keys, password, why) : NULL;
    bool sealed = secret || !*password;
    json_object_del(result->head, "password");
    field_set_text(result->head, "secret", secret);
    return sealed;
}
