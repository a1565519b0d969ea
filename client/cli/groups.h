/* Printing an answer whose rows come in groups. */
#pragma once
#include "client/connection.h"
#include "client/row_text.h"

/* False stops the reading; it fills in *why. */
typedef bool group_visitor(const message *reply, void *context, failure *why);

/* Visits `first` and each reply that follows it. No other request may be pending. */
bool groups_visit(connection *broker, const message *first, group_visitor *visit, void *context,
                  failure *why);
/* Writes all the rows to standard output, as fast as that takes them. */
bool groups_print(connection *broker, const message *first, row_text *text, failure *why);
