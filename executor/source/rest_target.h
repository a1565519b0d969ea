/* A source's URL: SCHEME://[USER[:SECRET]@]HOST[:PORT][/PATH][?...] */
#pragma once
#include "proto/shape.h"

typedef struct {
    char *origin; /* such as https://host:9200 */
    char *host;
    char *port; /* NULL for HTTP's own */
    char *user; /* NULL for none */
    char *path; /* decoded, with no slash at either end */
    json_t *parameters;
} rest_target;

typedef struct {
    const char *usage;             /* shown with a refusal */
    const char *default_port;      /* NULL for the protocol's own */
    const char *const *parameters; /* those accepted besides tls and ca; ends in NULL */
    bool is_not_http;              /* then tls and ca are not accepted */
} rest_syntax;

/* As parse_target of a driver. */
bool rest_target_split(const rest_syntax *syntax, const char *given, char **target, char **password,
                       failure *why);
/* As confine of a driver: the target may name a file of certificates. */
bool rest_target_confine(const rest_syntax *syntax, const char *target, const text_list *folders,
                         failure *why);
/* The caller releases *out, also after a failure. */
bool rest_target_parse(const rest_syntax *syntax, const char *target, rest_target *out,
                       failure *why);
void rest_target_release(rest_target *self);

/* Appends `text` percent-encoded. */
void rest_append_escaped(buffer *out, const char *text);
