/* The OpenID provider: where its endpoints are, and what is said to them. */
#pragma once
#include "common/buffer.h"
#include "common/digest.h"
#include "common/failure.h"

/* Only the browser that began a sign-in can lead to the same three. */
typedef struct {
    digest state;
    digest nonce;
    digest verifier;
} attempt_secrets;

/* Whether the settings name a provider well enough to ask it. */
bool provider_check_settings(failure *why);
/* The caller frees each text that these give. */
char *provider_discovery_url(void);
/* Whether the discovery document is this issuer's, and names endpoints that may be used. */
bool provider_check_discovery(const json_t *discovery, failure *why);

/* `insists` asks the provider to have the person prove who they are, even if it knows. */
char *provider_authorization_url(const json_t *discovery, const attempt_secrets *secrets,
                                 const char *redirect_url, bool insists);
/* Fills in the form that trades a code for tokens. Gives its Authorization header, or NULL. */
char *provider_token_request(const json_t *discovery, const attempt_secrets *secrets,
                             const char *redirect_url, const char *code, buffer *form);
