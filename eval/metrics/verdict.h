/* Judging one row, once both of its sides have been executed. */
#pragma once
#include "eval/data/row.h"
#include "proto/catalog.h"

void verdict_give(eval_row *row, const source_catalog *catalog);
