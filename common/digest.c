#include "common/digest.h"
#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* The EVP functions look up their provider on every call, which costs more than hashing a key,
 * and loading that provider costs each process about a megabyte. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <openssl/hmac.h>
#include <openssl/sha.h>

static digest to_hex(const unsigned char raw[SHA256_DIGEST_LENGTH])
{
    static const char digits[] = "0123456789abcdef";
    digest result = {0};
    for (size_t i = 0; i < SHA256_DIGEST_LENGTH; i++) {
        result.hex[2 * i] = digits[raw[i] >> 4];
        result.hex[2 * i + 1] = digits[raw[i] & 0xF];
    }
    return result;
}

digest digest_of(const void *data, size_t size)
{
    unsigned char raw[SHA256_DIGEST_LENGTH];
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, data, size);
    SHA256_Final(raw, &state);
    return to_hex(raw);
}

digest digest_hmac(const char *key, const void *data, size_t size)
{
    unsigned char raw[SHA256_DIGEST_LENGTH];
    if (!HMAC(EVP_sha256(), key, (int)strlen(key), data, size, raw, NULL))
        abort();
    return to_hex(raw);
}

digest digest_random(void)
{
    unsigned char raw[SHA256_DIGEST_LENGTH];
    if (getentropy(raw, sizeof raw) != 0)
        abort();
    return to_hex(raw);
}

bool digest_matches(const digest *expected, const char *hex)
{
    size_t size = sizeof expected->hex - 1;
    return hex && strlen(hex) == size && CRYPTO_memcmp(expected->hex, hex, size) == 0;
}
