/* Sources and their catalogs, as a broker's replies show them. */
#pragma once
#include "proto/catalog.h"
#include "proto/message.h"
#include "proto/source.h"

/* `name` and `dialect` are never NULL. */
typedef struct {
    char *name;
    char *dialect;
    char *target; /* NULL unless the key may see it */
    int64_t table_count;
    source_options options;
} listed_source;

typedef LIST_OF(listed_source) source_list;

/* The `source` of a reply. The caller releases each of these results. */
listed_source source_of_reply(const message *reply);
void listed_source_release(listed_source *self);
#define AUTO_SOURCE __attribute__((cleanup(listed_source_release)))

/* The `sources` of the reply to a `source.list`. */
source_list sources_of_reply(const message *reply);
void source_list_release(source_list *self);
#define AUTO_SOURCES __attribute__((cleanup(source_list_release)))

/* A new object for a program to read: the source in the reply to a `source.show`, with its
 * catalog's `server_version`, `timezone` and `tables` as the broker sent them. */
json_t *database_of_reply(const message *reply, failure *why);
/* The catalog in such a reply. After a failure *out owns nothing. */
bool catalog_of_reply(const message *reply, source_catalog *out, failure *why);
