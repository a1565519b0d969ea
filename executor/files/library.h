/* DuckDB's C interface, as far as askq uses it. The library is large, so it is not linked: a reader
 * loads it when it first serves files. Its makers' package has no header. */
#pragma once
#include "common/failure.h"
#include <stdint.h>

typedef struct duck_config duck_config;
typedef struct duck_database duck_database;
typedef struct duck_connection duck_connection;
typedef struct duck_statement duck_statement;
typedef struct duck_chunk duck_chunk;
typedef struct duck_vector duck_vector;
typedef struct duck_logical_type duck_logical_type;

typedef struct {
    uint64_t unused[5];
    void *internal;
} duck_result;

typedef struct {
    uint32_t size;
    char start[4];    /* a short string runs on from here */
    const char *text; /* of a longer one */
} duck_string;

typedef struct {
    uint8_t width;
    uint8_t scale;
    uint64_t low;
    int64_t high;
} duck_decimal;

enum { DUCK_INLINE_BYTES = 12 };

typedef enum {
    DUCK_INVALID = 0,
    DUCK_BOOLEAN = 1,
    DUCK_TINYINT = 2,
    DUCK_SMALLINT = 3,
    DUCK_INTEGER = 4,
    DUCK_BIGINT = 5,
    DUCK_UTINYINT = 6,
    DUCK_USMALLINT = 7,
    DUCK_UINTEGER = 8,
    DUCK_UBIGINT = 9,
    DUCK_FLOAT = 10,
    DUCK_DOUBLE = 11,
    DUCK_TIMESTAMP = 12,
    DUCK_DATE = 13,
    DUCK_HUGEINT = 16,
    DUCK_VARCHAR = 17,
    DUCK_BLOB = 18,
    DUCK_DECIMAL = 19,
    DUCK_TIMESTAMP_S = 20,
    DUCK_TIMESTAMP_MS = 21,
    DUCK_TIMESTAMP_NS = 22,
    DUCK_ENUM = 23,
    DUCK_TIMESTAMP_TZ = 31,
} duck_type;

/* Each is duckdb_NAME. An int is 0 for success. */
#define DUCK_FUNCTIONS(F)                                                                          \
    F(const char *, library_version, void)                                                         \
    F(void, free, void *)                                                                          \
    F(int, create_config, duck_config **)                                                          \
    F(int, set_config, duck_config *, const char *, const char *)                                  \
    F(void, destroy_config, duck_config **)                                                        \
    F(int, open_ext, const char *, duck_database **, duck_config *, char **)                       \
    F(void, close, duck_database **)                                                               \
    F(int, connect, duck_database *, duck_connection **)                                           \
    F(void, disconnect, duck_connection **)                                                        \
    F(void, interrupt, duck_connection *)                                                          \
    F(int, prepare, duck_connection *, const char *, duck_statement **)                            \
    F(const char *, prepare_error, duck_statement *)                                               \
    F(void, destroy_prepare, duck_statement **)                                                    \
    F(uint64_t, prepared_statement_column_count, duck_statement *)                                 \
    F(char *, prepared_statement_column_name, duck_statement *, uint64_t)                          \
    F(duck_type, prepared_statement_column_type, duck_statement *, uint64_t)                       \
    F(uint64_t, nparams, duck_statement *)                                                         \
    F(int, bind_null, duck_statement *, uint64_t)                                                  \
    F(int, bind_boolean, duck_statement *, uint64_t, bool)                                         \
    F(int, bind_int64, duck_statement *, uint64_t, int64_t)                                        \
    F(int, bind_double, duck_statement *, uint64_t, double)                                        \
    F(int, bind_decimal, duck_statement *, uint64_t, duck_decimal)                                 \
    F(int, bind_date, duck_statement *, uint64_t, int32_t)                                         \
    F(int, bind_varchar, duck_statement *, uint64_t, const char *)                                 \
    F(const char *, column_name, duck_result *, uint64_t)                                          \
    F(duck_type, column_type, duck_result *, uint64_t)                                             \
    F(int, execute_prepared_streaming, duck_statement *, duck_result *)                            \
    F(const char *, result_error, duck_result *)                                                   \
    F(void, destroy_result, duck_result *)                                                         \
    F(uint64_t, column_count, duck_result *)                                                       \
    F(duck_logical_type *, column_logical_type, duck_result *, uint64_t)                           \
    F(duck_type, get_type_id, duck_logical_type *)                                                 \
    F(uint8_t, decimal_scale, duck_logical_type *)                                                 \
    F(duck_type, decimal_internal_type, duck_logical_type *)                                       \
    F(void, destroy_logical_type, duck_logical_type **)                                            \
    F(duck_chunk *, fetch_chunk, duck_result)                                                      \
    F(void, destroy_data_chunk, duck_chunk **)                                                     \
    F(uint64_t, data_chunk_get_size, duck_chunk *)                                                 \
    F(duck_vector *, data_chunk_get_vector, duck_chunk *, uint64_t)                                \
    F(void *, vector_get_data, duck_vector *)                                                      \
    F(uint64_t *, vector_get_validity, duck_vector *)

typedef struct {
#define DUCK_MEMBER(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-*) */
    DUCK_FUNCTIONS(DUCK_MEMBER)
#undef DUCK_MEMBER
} duck_functions;

/* Filled in by duck_load. */
extern duck_functions duck;

/* Does nothing the second time. The library is never unloaded. */
bool duck_load(failure *why);
