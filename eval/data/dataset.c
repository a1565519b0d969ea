#include "eval/data/dataset.h"
#include "client/csv.h"
#include "client/records.h"
#include "client/reviews.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <string.h>

static const benchmark benchmarks[] = {
    {"bird", "sqlite", "mini_dev_sqlite.json", "dev_databases", "dev_tables.json", "train.json"},
    {"bird", "postgres", "mini_dev_postgresql.json", "dev_databases", "dev_tables.json",
     "train.json"},
    {"spider", "sqlite", "dev.json", "database", "tables.json", "train_spider.json"},
};

static const char *const gold_names[] = {"SQL", "query", "sql", "gold", "gold_sql", NULL};
static const char *const database_names[] = {"db_id", "db", "database", NULL};

static const shape_field dataset_fields[] = {
    {"name", AS_TEXT(eval_dataset, name)},
    {"dialect", AS_TEXT(eval_dataset, dialect)},
    {"data", AS_TEXT(eval_dataset, data)},
    {"file", AS_TEXT(eval_dataset, file)},
    {"db", AS_TEXT(eval_dataset, db)},
    {"split", AS_TEXT(eval_dataset, split)},
    {"seed", AS_INTEGER(eval_dataset, seed), .fallback = NO_SEED},
};
const shape eval_dataset_shape = {SHAPE_OF(eval_dataset, dataset_fields)};

void dataset_release(eval_dataset *self)
{
    shape_release(&eval_dataset_shape, self);
}

const benchmark *benchmark_find(const char *name, const char *dialect)
{
    for (size_t index = 0; index < COUNT_OF(benchmarks); index++) {
        const benchmark *layout = &benchmarks[index];
        if (text_equal(layout->name, name) && text_equal(layout->dialect, dialect))
            return layout;
    }
    return NULL;
}

const benchmark *dataset_benchmark(const eval_dataset *dataset)
{
    return benchmark_find(dataset->name, dataset->dialect);
}

char *dataset_path(const eval_dataset *dataset, const char *relative)
{
    return text_format("%s/%s", dataset->data ? dataset->data : ".", relative);
}

static const char *first_text(const json_t *record, const char *const *names)
{
    for (; *names; names++) {
        const char *text = field_text(record, *names);
        if (text && *text)
            return text;
    }
    return NULL;
}

const char *record_gold(const json_t *record)
{
    return first_text(record, gold_names);
}

const char *record_database(const json_t *record)
{
    return first_text(record, database_names);
}

static char *record_id(const json_t *record, size_t position)
{
    json_t *id = field(record, field(record, "question_id") ? "question_id" : "id");
    if (json_is_string(id))
        return text_copy(json_string_value(id));
    return text_format("%lld", json_is_integer(id) ? json_integer_value(id) : (long long)position);
}

static json_t *split_names(const char *text)
{
    json_t *names = json_array();
    while (*(text += strspn(text, ",; \t\r\n"))) {
        size_t size = strcspn(text, ",;\r\n");
        json_array_append_new(names, json_text_trimmed(text, size));
        text += size;
    }
    return names;
}

static bool is_list_of_text(const json_t *value)
{
    bool all_text = json_is_array(value);
    for (size_t index = 0; index < json_array_size(value); index++)
        all_text &= json_is_string(json_array_get(value, index));
    return all_text;
}

static bool read_checks(eval_row *row, const json_t *record, failure *why)
{
    json_auto_t *checks = json_object();
    for (size_t index = 0; index < row_checks_shape.field_count; index++) {
        const char *name = row_checks_shape.fields[index].name;
        json_t *value = field(record, name);
        if (json_is_string(value))
            json_object_set_new(checks, name, split_names(json_string_value(value)));
        else if (is_list_of_text(value))
            field_set(checks, name, value);
        else if (value)
            return fail(why, KIND_INVALID_REQUEST, "has a \"%s\" that is no list of names", name);
    }
    if (json_object_size(checks) == 0)
        return true;
    row->checks = NEW(row_checks);
    return shape_decode(&row_checks_shape, checks, row->checks, (shape_rules){.lenient = true},
                        NULL);
}

static bool read_row(const json_t *record, size_t position, const char *default_database,
                     eval_row *out, failure *why)
{
    const char *question = field_text_or(record, "question", "");
    const char *database = record_database(record) ? record_database(record) : default_database;
    const char *lack = !*question             ? "no \"question\""
                       : !record_gold(record) ? "no gold query under \"sql\""
                       : !database            ? "no \"db\"; add it, or give --db"
                                              : NULL;
    if (lack)
        return fail(why, KIND_INVALID_REQUEST, "has %s", lack);
    *out = (eval_row){
        .id = record_id(record, position),
        .position = (int64_t)position,
        .db = text_copy(database),
        .question = text_copy(question),
        .evidence = text_copy(field_text_or(record, "evidence", "")),
        .difficulty = text_copy(field_text_or(record, "difficulty", "unrated")),
        .gold.sql = text_copy(record_gold(record)),
    };
    return read_checks(out, record, why);
}

/* The key comes from the question itself, so it outlasts edits elsewhere in the file. Ids would not
 * do: BIRD repeats two. */
static void give_key(eval_row *row, json_t *occurrences)
{
    AUTO_FREE char *words = text_format("%s\n%s", row->db, row->question);
    int64_t occurrence = field_integer(occurrences, words, 0);
    field_set_integer(occurrences, words, occurrence + 1);
    digest name = digest_of(words, strlen(words));
    row->key = text_format("%.16s-%d", name.hex, (int)occurrence);
}

static json_t *corrections(const char *db, failure *why)
{
    connection *broker = connection_from_settings(why);
    json_auto_t *reviews = broker ? reviews_read(broker, db, "corrected", why) : NULL;
    connection_destroy(&broker);
    if (!reviews)
        return NULL;
    json_t *records = json_array();
    size_t index;
    json_t *review;
    json_array_foreach (reviews, index, review) {
        json_t *record = json_object();
        fields_copy(record, field(review, "correction"), (const char *[]){"question", "sql", NULL});
        fields_copy(record, review, (const char *[]){"id", "db", NULL});
        json_array_append_new(records, record);
    }
    return records;
}

bool dataset_questions(const eval_dataset *dataset, row_store *out, failure *why)
{
    *out = (row_store){0};
    const benchmark *layout = dataset_benchmark(dataset);
    bool is_reviewed = text_equal(dataset->name, DATASET_REVIEWED);
    AUTO_FREE char *path =
        layout ? dataset_path(dataset, layout->questions)
               : text_copy(is_reviewed ? "the list of corrected reviews" : dataset->file);
    json_auto_t *records = is_reviewed
                               ? corrections(dataset->db, why)
                               : records_read(path, (const char *const[]){"question", NULL}, why);
    if (!records)
        return false;
    if (json_array_size(records) == 0)
        return fail(why, KIND_INVALID_REQUEST, "%s holds no questions", path);
    json_auto_t *occurrences = json_object();
    for (size_t index = 0; index < json_array_size(records); index++) {
        eval_row *row = LIST_ADD(out);
        if (!read_row(json_array_get(records, index), index, dataset->db, row, why))
            return fail(why, KIND_INVALID_REQUEST, "%s: question %zu %s", path, index + 1,
                        why->message);
        give_key(row, occurrences);
    }
    return true;
}
