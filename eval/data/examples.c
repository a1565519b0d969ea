#include "eval/data/examples.h"
#include "client/records.h"
#include "common/json.h"
#include "common/memory.h"
#include "eval/data/rows.h"
#include "proto/notes.h"
#include <ctype.h>
#include <utf8proc.h>

static char *bare_words(const char *question)
{
    AUTO_FREE utf8proc_uint8_t *folded = utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)question);
    buffer words = {0};
    for (const utf8proc_uint8_t *at = folded; at && *at; at++)
        if (!isascii(*at) || isalnum(*at))
            buffer_append_char(&words, (char)*at);
    return buffer_take(&words);
}

json_t *examples_guard_new(const row_list *questions)
{
    json_t *guard = json_object();
    for (size_t index = 0; index < questions->count; index++) {
        AUTO_FREE char *words = bare_words(questions->items[index]->question);
        field_set_flag(guard, words, true);
    }
    return guard;
}

bool examples_leak(const json_t *guard, const char *question)
{
    AUTO_FREE char *words = bare_words(question ? question : "");
    return field_flag(guard, words);
}

static json_t *example_from(const json_t *record)
{
    const char *evidence = field_text_or(record, "evidence", "");
    note_example borrowed = {
        .question = (char *)field_text(record, "question"),
        .sql = (char *)record_gold(record),
        .evidence = *evidence ? (char *)evidence : NULL,
    };
    return shape_to_json(&note_example_shape, &borrowed);
}

json_t *examples_from_training(const eval_dataset *dataset, const row_list *questions,
                               size_t *refused, failure *why)
{
    AUTO_FREE char *path = dataset_path(dataset, dataset_benchmark(dataset)->training);
    json_auto_t *records = records_read(path, (const char *const[]){"question", NULL}, why);
    if (!records) {
        fail(why, KIND_INVALID_REQUEST,
             "%s. Examples come from this training split; `--option examples=0` does without",
             why->message);
        return NULL;
    }
    json_auto_t *guard = examples_guard_new(questions);
    AUTO_GROUPS row_groups databases = rows_grouped(questions, row_database);
    json_t *examples = json_array();
    for (size_t index = 0; index < json_array_size(records); index++) {
        const json_t *record = json_array_get(records, index);
        const char *database = record_database(record);
        const char *question = field_text(record, "question");
        if (examples_leak(guard, question) || (database && row_groups_find(&databases, database)))
            ++*refused;
        else if (question && record_gold(record))
            json_array_append_new(examples, example_from(record));
    }
    return examples;
}
