/* The tables that a query reads, for a model that did not list them. */
#pragma once
#include "proto/catalog.h"

/* Adds the catalog's name of each that `names` lacks. `text` may be NULL. */
void tables_used_add(text_list *names, const char *text, const source_catalog *catalog);
