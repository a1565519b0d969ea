/* SHA-256, HMAC and random tokens, in hex. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char hex[65];
} digest;

digest digest_of(const void *data, size_t size);
digest digest_hmac(const char *key, const void *data, size_t size);
/* 256 bits from the kernel. */
digest digest_random(void);
/* Compares in constant time. */
bool digest_matches(const digest *expected, const char *hex);
