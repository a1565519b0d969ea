/* A model's URLs: the base that the settings mean, and the endpoints under it. */
#pragma once
#include "planner/provider/provider.h"

/* The caller frees every result. */

/* The base URL with its query. `url` may end in a slash or in a whole endpoint, and may have or
 * lack the version that its API needs. */
char *address_base(const char *url, const wire_format *format);
/* The URL of an endpoint, with the base's query after `path` and any query of that. */
char *address_of(const char *base, const char *path);
/* The same beside the base's /v1, where a server keeps its own API. NULL without a /v1. */
char *address_beside(const char *base, const char *path);

/* The Azure deployment that a URL names, or NULL. */
char *address_deployment(const char *url);
/* A URL that names a deployment, with another in its place. */
char *address_with_deployment(const char *url, const char *deployment);
