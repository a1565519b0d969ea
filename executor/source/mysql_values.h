/* A prepared statement's values, going in and coming out. Rows come in binary, in which a FLOAT
 * keeps its digits.
 */
#pragma once
#include "proto/params.h"
#include "proto/table.h"
#include <mysql.h>

/* Binds one value to each of the statement's marks. The caller keeps the values, and frees the
 * result, once the statement has been executed. */
void *mysql_bind_values(MYSQL_STMT *statement, const bound_values *values);

typedef struct mysql_row mysql_row;

/* Binds the result of a statement that has been executed. NULL when it has no columns. */
mysql_row *mysql_row_new(MYSQL_STMT *statement);
void mysql_row_destroy(mysql_row **self);

size_t mysql_row_width(const mysql_row *self);
const char *mysql_row_name(const mysql_row *self, size_t column);
column_type mysql_row_type(const mysql_row *self, size_t column);
/* Of the row last fetched. Its text lasts until the next cell is taken. An unsigned integer that
 * passes 2^63 - 1 comes as text. */
cell mysql_row_cell(mysql_row *self, size_t column);
/* Whether a BIT that was taken could have been either of two numbers. */
bool mysql_row_is_in_doubt(const mysql_row *self);
