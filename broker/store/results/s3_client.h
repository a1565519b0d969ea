/* Signed requests to one bucket of an S3 service. */
#pragma once
#include "common/bytes.h"
#include "common/failure.h"
#include <stdatomic.h>

typedef struct s3_client s3_client;

/* Takes the service's address and the keys from the settings. It does not connect yet. */
s3_client *s3_client_new(const char *bucket, const atomic_bool *stopping, failure *why);
void s3_client_destroy(s3_client **self);

typedef struct {
    const char *method;
    /* What follows the bucket, URL-encoded, with a query's names in alphabetical order. */
    const char *target;
    const bytes *body; /* or NULL */
} s3_request;

/* Appends the reply's body. `absent` may be NULL; otherwise it is set, with no failure, when there
 * is no such key. */
bool s3_send(s3_client *self, s3_request request, buffer *reply, bool *absent, failure *why);

/* The text of the next <`name`> element from *at on, which moves past it; NULL at the end. The
 * caller frees it. Entities are left as they are: askq's own names have none. */
char *xml_next_text(const char **at, const char *name);
