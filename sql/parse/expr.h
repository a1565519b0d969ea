/* Builds an expression, in the builder's present SELECT and clause. */
#pragma once
#include "sql/parse/builder.h"

/* `node` is the wrapper that names its type. NULL only for NULL. */
sql_expr *build_expr(builder *self, const tree *node);
/* Adds each outermost expression at or below `node`, which may be a list or NULL. */
void build_exprs(builder *self, const tree *node, sql_exprs *into);
