/* The cookies of a sign-in, and the key by which the web page shows that a request is its own. */
#pragma once
#include "gateway/http/response.h"

typedef enum {
    COOKIE_SIGN_IN, /* the secret by which the broker knows a person */
    COOKIE_ATTEMPT, /* ties the provider's answer to the browser that asked */
} cookie_kind;

/* Borrowed, or NULL. */
const char *cookie_find(struct MHD_Connection *request, cookie_kind which);
/* A lifetime of 0 removes it. */
void cookie_set(response outgoing, cookie_kind which, const char *value, int64_t lifetime_s);

/* Another site can make a browser send the cookie, so the cookie counts only beside this key, which
 * only our page is told. The key is worth nothing without the cookie. The caller frees it. */
char *page_key_of(const char *secret);
/* The sign-in's secret if `key` is the page key of this request's cookie, and else `key`. */
const char *page_key_resolve(struct MHD_Connection *request, const char *key);
