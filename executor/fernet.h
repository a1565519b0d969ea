/* Fernet tokens, which seal passwords. They interoperate with Python's `cryptography`. */
#pragma once
#include "common/failure.h"

typedef struct fernet fernet;

/* `keys` are base64url, newest first, separated by commas or white space; NULL gives a ring with no
 * key, which can neither seal nor open. NULL when a key is malformed. */
fernet *fernet_new(const char *keys, failure *why);
void fernet_destroy(fernet **self);

/* Names the newest key, and tells nothing of it: the digest of its text. */
const char *fernet_newest_id(const fernet *self);
/* With the newest key. The caller frees the result; NULL on failure. */
char *fernet_seal(const fernet *self, const char *secret, failure *why);
/* With whichever key fits. The caller frees the result; NULL on failure. */
char *fernet_open(const fernet *self, const char *token, failure *why);
