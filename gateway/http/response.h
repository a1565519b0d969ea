/* HTTP responses, with the headers that keep a browser from running what they hold. */
#pragma once
#include "common/bytes.h"
#include "common/failure.h"
#include <microhttpd.h>

#define MEDIA_JSON "application/json"

typedef struct {
    unsigned status;
    struct MHD_Response *content;
} response;

/* Takes `content`. A NULL media type sends none. */
response response_new(unsigned status, const char *media_type, struct MHD_Response *content);
response response_empty(unsigned status);
/* Shares `body`. */
response response_bytes(unsigned status, const char *media_type, bytes *body);
/* Takes the buffer's memory. */
response response_buffer(unsigned status, const char *media_type, buffer *body);
response response_json(unsigned status, const json_t *body);
/* The status follows from the failure's kind. */
response response_failure(const failure *why);
/* An error whose status its kind does not imply. */
__attribute__((format(printf, 3, 4))) response response_error(unsigned status, const char *kind,
                                                              const char *format, ...);

/* Replaces any header of that name. */
void response_set_header(response self, const char *name, const char *value);
