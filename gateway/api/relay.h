/* Routes that are one request to the broker and its reply, with nothing to work out between. */
#pragma once
#include "gateway/http/exchange.h"

enum { RELAY_FIELDS_MAX = 12 };

typedef struct {
    const char *type;
    reply_handler *respond;
    const char *fields[RELAY_FIELDS_MAX + 1]; /* what the body may hold; none for no body */
} relay;

/* The path's argument, if any, is the request's `name`. */
void relay_start(const relay *self, exchange *http);

reply_handler relay_fields;    /* 200: the reply's fields */
reply_handler relay_new_key;   /* 201: the same */
reply_handler relay_changed;   /* 200: the reply's source, tenant or the like, with its warnings */
reply_handler relay_created;   /* 201: the same */
reply_handler relay_accepted;  /* 202: the reply's fields */
reply_handler relay_nothing;   /* 204 */
reply_handler relay_document;  /* 200: part 0, which is JSON */
reply_handler relay_databases; /* 200: {"databases"} */
reply_handler relay_schema;    /* 200: a database with its tables */
