/* All that one delivery carries, and the ways to send it. */
#pragma once
#include "courier/transfer.h"
#include "proto/shape.h"
#include "proto/table.h"

#define KIND_DELIVERY_FAILED "delivery_failed"

typedef struct {
    char *name;
    char *media_type;
    bytes *content;
} parcel_file;

typedef struct {
    const char *id; /* these three are borrowed from the task */
    const char *to;
    const char *secret;
    json_t *run; /* as clients see it, without its rows */

    buffer rows;        /* as the way's row_text wrote them; empty when there are none to send */
    table *first_group; /* NULL without an answer */
    LIST_OF(parcel_file) files;
    text_list omissions; /* a sentence for each thing that is left out */
} parcel;

typedef struct {
    bool is_for_people; /* it takes rows as CSV, the run's files and a chart */
    /* Borrows the parcel until the transfer is destroyed. NULL on failure. */
    transfer *(*prepare)(parcel *sent, failure *why);
    /* Whether it has arrived. *is_final is set when another attempt could not help. */
    bool (*judge)(const transfer *ended, bool *is_final, failure *why);
} way;

extern const way by_webhook, by_mail;
