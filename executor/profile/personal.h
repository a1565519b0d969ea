/* Finds the columns that hold personal data, and keeps that data out of a catalog. */
#pragma once
#include "executor/profile/sample.h"
#include "proto/catalog.h"
#include "proto/source.h"

/* Sets the column's `personal` from its sampled values. */
void personal_describe(catalog_column *column, sample_values values);
/* For a catalog that is otherwise complete. It takes out each personal value, except in the columns
 * that the option `personal` names, and warns of the columns. False for a malformed pattern. */
bool personal_withhold(source_catalog *catalog, const source_options *options, json_t *warnings,
                       failure *why);
