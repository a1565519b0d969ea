/* Questions that could not be scored, and why. */
#pragma once
#include "eval/data/row.h"

typedef enum { SKIP_MISSING_DATABASE, SKIP_GOLD_FAILED, SKIP_GOLD_TRUNCATED } skip_reason;

typedef struct {
    char *key;
    char *id;
    char *db;
    char *question;
    skip_reason reason;
    char *message;
} skipped_question;

typedef LIST_OF(skipped_question) skip_list;

void skip_list_add(skip_list *self, const eval_row *row, skip_reason reason,
                   const char *explanation);
void skip_list_add_copy(skip_list *self, const skipped_question *entry);
bool skip_list_has(const skip_list *self, const char *key);
/* Reads a report's list, without the entries that are not whole. */
skip_list skip_list_decode(const json_t *entries);
/* A new array. */
json_t *skip_list_to_json(const skip_list *self);
void skip_list_release(skip_list *self);
#define AUTO_SKIPPED __attribute__((cleanup(skip_list_release)))
