#include "eval/data/examples.h"
#include "client/records.h"
#include "common/json.h"
#include "common/memory.h"
#include "eval/data/dataset.h"
#include "eval/data/rows.h"
#include <ctype.h>
#include <utf8proc.h>

static char *bare_words(const json_t *item)
{
    const char *question = field_text_or(item, "question", "");
    AUTO_FREE utf8proc_uint8_t *folded = utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)question);
    buffer words = {0};
    for (const utf8proc_uint8_t *at = folded; at && *at; at++)
        if (!isascii(*at) || isalnum(*at))
            buffer_append_char(&words, (char)*at);
    return buffer_take(&words);
}

json_t *examples_guard_new(const json_t *questions)
{
    json_t *guard = json_object();
    for (size_t index = 0; index < json_array_size(questions); index++) {
        AUTO_FREE char *words = bare_words(json_array_get(questions, index));
        field_set_flag(guard, words, true);
    }
    return guard;
}

bool examples_leak(const json_t *guard, const json_t *example)
{
    AUTO_FREE char *words = bare_words(example);
    return field_flag(guard, words);
}

static json_t *example_from(const json_t *record)
{
    const char *evidence = field_text_or(record, "evidence", "");
    return json_pack("{s:s, s:s, s:s?}", "question", field_text(record, "question"), "sql",
                     record_gold(record), "evidence", *evidence ? evidence : NULL);
}

json_t *examples_from_training(const json_t *dataset, const json_t *questions, size_t *refused,
                               failure *why)
{
    AUTO_FREE char *path = dataset_path(dataset, dataset_benchmark(dataset)->training);
    json_auto_t *records = records_read(path, (const char *const[]){"question", NULL}, NULL, why);
    if (!records) {
        fail(why, KIND_INVALID_REQUEST,
             "%s. Examples come from this training split; `--option examples=0` does without",
             why->message);
        return NULL;
    }
    json_auto_t *guard = examples_guard_new(questions);
    json_auto_t *databases = rows_grouped(questions, "db");
    json_t *examples = json_array();
    for (size_t index = 0; index < json_array_size(records); index++) {
        const json_t *record = json_array_get(records, index);
        const char *database = record_database(record);
        if (examples_leak(guard, record) || (database && field(databases, database)))
            ++*refused;
        else if (field_text(record, "question") && record_gold(record))
            json_array_append_new(examples, example_from(record));
    }
    return examples;
}
