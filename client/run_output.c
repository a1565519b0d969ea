#include "client/run_output.h"
#include "common/json.h"
#include "common/memory.h"

json_t *run_to_json(const message *reply, failure *why)
{
    json_t *run = field(reply->head, "run");
    if (!json_is_object(run)) {
        fail(why, KIND_INVALID_REQUEST, "the broker's reply holds no run");
        return NULL;
    }
    json_t *answer = field(run, "answer");
    if (!json_is_object(answer) || !message_part(reply, 0))
        return json_incref(run);
    AUTO_TABLE table *rows = table_open(message_part(reply, 0), why);
    if (!rows)
        return NULL;
    json_object_set_new(answer, "rows", table_rows_to_json(rows, SIZE_MAX));
    return json_incref(run);
}

bool run_is_long(const message *reply)
{
    enum { LONG_TABLE_MIN_BYTES = 256 << 10 };
    return field(field(reply->head, "run"), "answer") &&
           (field(reply->head, "next") ||
            bytes_size(message_part(reply, 0)) >= LONG_TABLE_MIN_BYTES);
}

json_t *run_from_refusal(json_t *error)
{
    /* Every field of a run is there, so that a script reads both in the same way. */
    json_t *usage = json_pack("{s:i, s:i, s:i, s:i}", "model_calls", 0, "input_tokens", 0,
                              "output_tokens", 0, "repairs", 0);
    json_t *run = json_pack("{s:n, s:s, s:O, s:o, s:i}", "id", "state", "failed", "error", error,
                            "usage", usage, "attempts", 0);
    static const char *const nulls[] = {"db",      "question",   "plan",        "user",
                                        "follows", "created_at", "finished_at", "answer"};
    static const char *const lists[] = {"steps", "artifacts", "warnings", "trace"};
    for (size_t index = 0; index < COUNT_OF(nulls); index++)
        json_object_set_new(run, nulls[index], json_null());
    for (size_t index = 0; index < COUNT_OF(lists); index++)
        json_object_set_new(run, lists[index], json_array());
    return run;
}
