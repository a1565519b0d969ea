/* The line on standard error that says what a run waits for, and for how long it has. */
#pragma once
#include "common/buffer.h"
#include <jansson.h>
#include <stdint.h>

typedef struct {
    int64_t started_ms;
    int64_t wait_started_ms;
    buffer wait;
} wait_line;

wait_line wait_line_start(void);
/* Does nothing unless standard error is a terminal. `run` is NULL until the broker has answered. */
void wait_line_draw(wait_line *self, const json_t *run);
void wait_line_erase(void);
/* Erases the line too. */
void wait_line_end(wait_line *self);

#define AUTO_WAIT_LINE __attribute__((cleanup(wait_line_end)))
