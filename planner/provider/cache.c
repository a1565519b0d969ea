#include "planner/provider/cache.h"
#include "common/json.h"
#include <assert.h>

digest cache_key(const char *purpose, const model *target, const char *request)
{
    AUTO_BUFFER buffer text = {0};
    buffer_printf(&text, "%s\n%s\n%s\n%s\n%s", purpose, target->provider->name, target->address,
                  model_label(target), request);
    return digest_of(text.data, text.size);
}

static message *new_request(const char *type, const source_info *source, const digest *keys,
                            size_t count)
{
    assert(source);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(keys[i].hex));
    message *request = message_new(type);
    field_set_text(request->head, "source", source->id);
    json_object_set_new(request->head, "keys", list);
    return request;
}

message *cache_get(job *asker, const source_info *source, const digest *keys, size_t count)
{
    message *request = new_request("cache.get", source, keys, count);
    return job_call(asker, &request);
}

void cache_put(const job *asker, const source_info *source, const digest *keys,
               bytes *const *values, size_t count)
{
    message *request = new_request("cache.put", source, keys, count);
    for (size_t i = 0; i < count; i++)
        message_add_part(request, values[i]);
    task_call(asker->task, &request, NULL, NULL);
}
