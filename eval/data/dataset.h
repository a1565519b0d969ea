/* Where an evaluation's questions come from: a benchmark's folder, or the user's own file.
 *
 * A dataset is the object that a report keeps: {"name", "dialect", "data"} for a benchmark, and
 * {"name": "questions", "file", "db"} for the user's own. */
#pragma once
#include "common/failure.h"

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
const benchmark *dataset_benchmark(const json_t *dataset);
/* `relative` inside a benchmark's folder. The caller frees it. */
char *dataset_path(const json_t *dataset, const char *relative);

/* A new array of rows in the file's order: {"key", "id", "position", "db", "question", "evidence",
 * "difficulty", "checks", "gold": {"sql"}}. `key` names a question in every report that has it. */
json_t *dataset_questions(const json_t *dataset, failure *why);

/* Both are borrowed, and NULL when the record has none. Each format has its own names for them. */
const char *record_gold(const json_t *record);
const char *record_database(const json_t *record);
