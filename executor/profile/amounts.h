/* Recognises numbers that a column stores as text. */
#pragma once
#include "executor/profile/sample.h"
#include "proto/catalog.h"

/* If the values are such numbers, sets the column's form and layout, and gives true. */
bool amounts_describe(catalog_column *column, sample_values values);
