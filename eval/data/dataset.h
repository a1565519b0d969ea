/* Where an evaluation's questions come from: a benchmark's folder, the user's own file, or the
 * review list. */
#pragma once
#include "eval/data/row.h"

enum { NO_SEED = -1 };

/* The name of the questions that were corrected in the review list. */
#define DATASET_REVIEWED "reviewed"

typedef struct {
    char *name;    /* a benchmark's, or "questions" for the user's own */
    char *dialect; /* these two of a benchmark */
    char *data;
    char *file; /* these two of the user's own; `db` is for the questions that name none */
    char *db;
    char *split; /* these two when the questions were drawn in a seeded order */
    int64_t seed;
} eval_dataset;

extern const shape eval_dataset_shape;

void dataset_release(eval_dataset *self);
#define AUTO_DATASET __attribute__((cleanup(dataset_release)))

/* A benchmark's official layout. Paths are inside its folder. */
typedef struct {
    const char *name;
    const char *dialect;
    const char *questions;
    const char *databases;
    const char *tables;
    const char *training;
} benchmark;

/* NULL when there is none. */
const benchmark *benchmark_find(const char *name, const char *dialect);
/* NULL for the user's own questions. */
const benchmark *dataset_benchmark(const eval_dataset *dataset);
/* `relative` inside a benchmark's folder. The caller frees it. */
char *dataset_path(const eval_dataset *dataset, const char *relative);

/* Rows with their gold, in the file's order. Release *out, after a failure too. */
bool dataset_questions(const eval_dataset *dataset, row_store *out, failure *why);

/* Both are borrowed, and NULL when the record has none. Each format has its own names for them. */
const char *record_gold(const json_t *record);
const char *record_database(const json_t *record);
