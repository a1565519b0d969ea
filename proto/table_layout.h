/* The parts of a table's encoding that its writer and its reader share. */
#pragma once
#include <assert.h>
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are copied as they lie in memory");

typedef union {
    int64_t integer;
    double real;
    struct {
        uint32_t offset;
        uint32_t size;
    } span;
} stored_value;

enum { MEANING_MAX_BYTES = 15 };

/* The three strings of a column. */
enum { STRIP_KINDS, STRIP_VALUES, STRIP_TEXT, STRIP_COUNT };
