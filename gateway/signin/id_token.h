/* Checks the token in which a provider says who has signed in. */
#pragma once
#include "common/failure.h"
#include <stdint.h>

typedef struct {
    const json_t *key_set; /* the provider's JWKS document */
    const char *issuer;
    const char *client_id;
    const char *nonce;
    int64_t now_s;
} token_terms;

/* Its claims, new; NULL when any check fails. */
json_t *id_token_verify(const char *token, const token_terms *terms, failure *why);
