/* One question of an evaluation, and what came of it. docs/evaluation.md lists the fields. */
#pragma once
#include "eval/data/outcome.h"

/* Names that a prediction must or must not read. A view of `recorded`. */
typedef struct {
    text_list required_tables;
    text_list forbidden_tables;
    text_list required_columns;
    text_list forbidden_columns;
    json_t *recorded;
} row_checks;

extern const shape row_checks_shape;

typedef struct {
    int64_t input_tokens;
    int64_t output_tokens;
} token_counts;

/* What a prediction took. A view of `recorded`. */
typedef struct {
    text_list models;
    double confidence; /* below 0 when none was stated */
    text_list tables;  /* that the first prompt showed */
    token_counts *usage;
    bool cached;
    int64_t ms;
    json_t *recorded;
} model_work;

typedef struct {
    char *key; /* names the question in every report that has it */
    char *id;
    int64_t position;
    char *db;
    char *question;
    char *evidence;
    char *difficulty;
    row_checks *checks; /* may be NULL */
    query_outcome gold;
    query_outcome prediction;
    model_work *work; /* NULL when no model was asked here */

    /* The verdict. */
    bool correct;
    char *category; /* the kind of miss */
    text_list failed_checks;
    bool recall_is_known;
    bool recalled; /* the model was shown every table that the gold reads */

    json_t *recorded; /* what a report held, so that a row keeps fields that are unknown here */
} eval_row;

/* Whether the work says which tables the model was shown, which may be none. */
bool work_lists_tables(const model_work *self);
/* Replaces the row's work with a view of `record`. */
void row_set_work(eval_row *self, const json_t *record);
/* A new object. */
json_t *row_to_json(const eval_row *self);

/* Owns its rows. */
typedef LIST_OF(eval_row) row_store;
/* Borrows its rows from a store, which must not grow meanwhile. */
typedef LIST_OF(eval_row *) row_list;

/* Reads a report's rows. False when there is none, or one lacks what every judged row has. Release
 * *out either way. */
bool row_store_decode(const json_t *rows, row_store *out);
void row_store_release(row_store *self);
#define AUTO_ROW_STORE __attribute__((cleanup(row_store_release)))

/* Lists every row. */
row_list row_store_list(const row_store *self);
void row_list_add(row_list *self, eval_row *row);
void row_list_release(row_list *self);
#define AUTO_ROWS __attribute__((cleanup(row_list_release)))
