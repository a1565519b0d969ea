/* The executor's side of its readers: which one has which source, and when one is started or ended.
 */
#pragma once
#include "executor/reader/channel.h"
#include "executor/reader/nursery.h"
#include "executor/reader/order.h"
#include <czmq.h>

typedef struct roster roster;
typedef struct reader_entry reader_entry;

/* Tells the user of a reader that more of a report has come, or all of it, or that the reader has
 * died. The report and the parts are borrowed, and are only as honest as the reader. */
typedef void roster_handler(void *user, channel_state state, order_report *report,
                            const channel_parts *parts);

/* Borrows its arguments. At most `slot_count` readers may be in use at a time. */
roster *roster_new(zloop_t *loop, nursery *forker, size_t slot_count, roster_handler *handler);
void roster_destroy(roster **self);

/* An idle reader that has this very revision of the source and its catalog in *seat, or NULL. */
reader_entry *roster_take_seated(roster *self, const source_info *source, void *user,
                                 int64_t *seat);
/* A reader that can take another source: for a file, always a new one. NULL on failure. */
reader_entry *roster_take(roster *self, bool for_file, void *user, failure *why);
/* Ends the idle readers that may hold a connection to the source. False when there is none. */
bool roster_hang_up(roster *self, const char *source_id);

/* Chooses the seat that the next order fills with the source. */
int64_t reader_assign_seat(reader_entry *self, const source_info *source);
/* For a seat that could not connect: readers that hold a connection are then chosen before it. */
void reader_vacate_seat(reader_entry *self, int64_t seat);
/* False when the reader is gone. */
bool reader_send(reader_entry *self, const order *given, const channel_parts *parts);
/* While it is not listened to, a reader soon blocks in its writing. A cancel ends that. */
void reader_listen(reader_entry *self, bool listens);
void reader_cancel(reader_entry *self);
/* Both accept an empty handle, and clear it. */
void reader_give_back(reader_entry **self);
void reader_kill(reader_entry **self);
