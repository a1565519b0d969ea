/* The allow and deny lists of a source, and of the grants that it is read under. docs/sources.md
 * describes the patterns. */
#pragma once
#include "proto/source.h"

typedef struct access_rules access_rules;

typedef struct {
    const char *schema;
    const char *table;
    const char *column;
} column_path;

/* NULL when a pattern is malformed. */
access_rules *access_new(const source_options *options, failure *why);
void access_destroy(access_rules **self);

/* Whether any pattern may hide something. */
bool access_restricts(const access_rules *self);
bool access_has_allow_list(const access_rules *self);
bool access_has_deny_list(const access_rules *self);
/* Whether a deny list names the column, and no other grant shows it. This also holds for what a
 * view reads. */
bool access_denies(access_rules *self, column_path path);
/* Whether a deny pattern ends in this name of a table or a column, wherever that may be. */
bool access_denies_name(const access_rules *self, const char *name);
/* Whether a query may name the column. A table is visible when any of its columns is. */
bool access_shows(access_rules *self, column_path path);
/* Warns of each pattern that has matched nothing so far: a misspelt one protects nothing. */
void access_warn_unmatched(const access_rules *self, json_t *warnings);

/* What the grants say of a column, with a bit for each. */
typedef struct {
    uint32_t allowing;
    uint32_t denying;
} grant_votes;

/* For a driver in which one column's denial stands for another's: merge their `denying`. */
grant_votes access_votes(access_rules *self, column_path path);
bool votes_deny(grant_votes votes);
