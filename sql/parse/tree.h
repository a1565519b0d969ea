/* libpg_query's parse tree, read in place from its JSON. Loading it with Jansson took three
 * quarters of the guard's time. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* A structure, a list or a value. */
typedef struct tree {
    const char *key;  /* in its structure; "" in a list */
    const char *text; /* of a string, else NULL */
    long number;      /* 1 for true */
    size_t count;     /* of its children */
    const struct tree *first;
    const struct tree *next;
} tree;

/* Overwrites `json`, which must outlive the tree. The caller frees the result. NULL when it nests
 * too deeply to walk. */
tree *tree_read(char *json);

/* Each of these accepts NULL, and gives NULL or false for what is absent. */
const tree *tree_field(const tree *self, const char *key);
const char *tree_text(const tree *self, const char *key);
bool tree_flag(const tree *self, const char *key);
size_t tree_count(const tree *self, const char *key);
const tree *tree_first(const tree *self, const char *key);
/* The text of a String node. */
const char *tree_name(const tree *self);
/* That of the one in the list `key`, counting back from 0 for the last. */
const char *tree_name_from_end(const tree *self, const char *key, size_t distance);
