#include "eval/data/predictions.h"
#include "client/csv.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <string.h>

enum { PREDICTIONS_MAX_BYTES = 64 << 20 };

static const char divider[] = "----- bird -----";

static json_t *read_predictions(const char *path, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    if (!file_read_text(path, PREDICTIONS_MAX_BYTES, &text, why))
        return NULL;
    json_error_t error;
    json_auto_t *entries =
        json_loadb(buffer_text(&text), text.size, JSON_REJECT_DUPLICATES, &error);
    if (!entries) {
        fail(why, KIND_INVALID_REQUEST, "%s: line %d is not valid JSON: %s", path, error.line,
             error.text);
    } else if (json_object_size(entries) == 0) {
        fail(why, KIND_INVALID_REQUEST,
             "%s holds no predictions; it should be an object from keys to \"SQL\\t%s\\tdb_id\"",
             path, divider);
        return NULL;
    }
    return json_incref(entries);
}

/* As in BIRD's own scorer, a value that is not text is a prediction that fails. */
static bool attach(eval_row *row, const json_t *entry, failure *why)
{
    const char *text = json_is_string(entry) ? json_string_value(entry) : "";
    const char *end = strstr(text, divider);
    if (end) {
        const char *rest = end + strlen(divider);
        json_auto_t *database = json_text_trimmed(rest, strlen(rest));
        if (!text_equal(json_string_value(database), row->db)) {
            return fail(why, KIND_INVALID_REQUEST,
                        "has the db_id %s, but that question is about %s",
                        json_string_value(database), row->db);
        }
    }
    json_auto_t *query = json_text_trimmed(text, end ? (size_t)(end - text) : strlen(text));
    row->prediction.sql = text_copy(json_string_value(query));
    return true;
}

static bool refuse_key(const char *path, const char *key, const char *problem, bool by_position,
                       failure *why)
{
    return fail(why, KIND_INVALID_REQUEST,
                "%s: the key \"%s\" %s. Keys were read as %s; if they are not, give --keys %s",
                path, key, problem, by_position ? "positions" : "ids",
                by_position ? "id" : "position");
}

bool predictions_attach(row_store *questions, const char *path, bool by_position,
                        row_list *predicted, failure *why)
{
    json_auto_t *entries = read_predictions(path, why);
    if (!entries)
        return false;
    json_auto_t *unused = json_copy(entries);
    for (size_t index = 0; index < questions->count; index++) {
        eval_row *row = &questions->items[index];
        AUTO_FREE char *key = by_position ? text_format("%zu", index) : text_copy(row->id);
        const json_t *entry = json_object_get(entries, key);
        if (!entry)
            continue;
        if (!attach(row, entry, why))
            return refuse_key(path, key, why->message, by_position, why);
        row_list_add(predicted, row);
        json_object_del(unused, key);
    }
    if (json_object_size(unused) > 0) {
        const char *key = json_object_iter_key(json_object_iter(unused));
        return refuse_key(path, key, "fits no question", by_position, why);
    }
    return true;
}
