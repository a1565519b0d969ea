/* Recognises stored passwords and keys, which a catalog must never hold. */
#pragma once
#include "proto/catalog.h"

/* By the name of a column, a JSON key or a setting. A number is a secret only under a name such as
 * `pin`: `salt` may be grams, and `token` a count. */
bool secret_by_name(const char *name, bool is_number);
/* The same for a column, whose table's name counts too: `api_keys.value`. */
bool secret_column(const catalog_table *entry, const catalog_column *column);
/* By a value's form: a password's hash, a known kind of key, or text that holds `password=...`. */
bool secret_by_form(const char *value);
/* Whether a value is one of those, or a long random string, which may as well be a key as an id. */
bool secret_possibly(const char *value);

/* Marks the column, and forgets all that is known of its values. */
void secret_withhold(catalog_column *column);
/* For a catalog that an earlier askq may have read. */
void secrets_scrub(source_catalog *catalog);
