/* Who a message came from. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { ROUTE_MAX_BYTES = 39 };

typedef struct {
    uint8_t size;
    uint8_t route[ROUTE_MAX_BYTES];
} peer;

static inline bool peer_equal(const peer *left, const peer *right)
{
    return left->size == right->size && memcmp(left->route, right->route, left->size) == 0;
}
