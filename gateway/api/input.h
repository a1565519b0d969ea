/* From an HTTP request to a request for the broker. */
#pragma once
#include "gateway/http/exchange.h"

/* The body as a new object, or NULL after responding with what is wrong. With `known`, a list that
 * ends in NULL, any other field is wrong. */
json_t *input_object(exchange *http, const char *const *known);

/* A new message with the tenant that the query names, if any. The path's argument, if there is one,
 * goes in `argument_field`. */
message *input_request(const exchange *http, const char *type, const char *argument_field);
/* Copies a query parameter, if it is there, into the field of the same name. */
void input_copy_query(const exchange *http, message *request, const char *name);
/* Copies those of the query's parameters that are given, as whole numbers. The list ends in NULL.
 * False after failing the exchange. */
bool input_copy_counts(exchange *http, json_t *fields, const char *const *names);
/* Asks for the rows in groups, and only for those that `offset` and `limit` choose. */
bool input_choose_rows(exchange *http, message *request);
/* Puts the header Idempotency-Key, if there is one, in a run's request. False after failing the
 * exchange. */
bool input_copy_idempotency_key(exchange *http, json_t *request);
