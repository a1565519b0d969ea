/* Reads back a part that a run keeps: all of it, or some of a table's rows. */
#include "broker/runs/state.h"
#include "broker/store/blobs.h"
#include "proto/table_groups.h"

typedef struct {
    part_receiver receiver;
    bool is_grouped; /* each piece is a table; otherwise they are one run of bytes */
    bool is_cut;
    table_cut cut; /* it owns the two arrays */
} reading;

static void reading_free(reading *ended)
{
    json_decref((json_t *)ended->cut.columns);
    json_decref((json_t *)ended->cut.types);
    free(ended);
}

static void abandon(void *state)
{
    reading *ended = state;
    if (ended->receiver.abandon)
        ended->receiver.abandon(ended->receiver.state);
    reading_free(ended);
}

static bool all_are_there(findings found, failure *why)
{
    if (found.error) {
        fail(why, KIND_OVERLOADED, "the result store failed: %s", found.error);
        why->retry_after_s = 1;
        return false;
    }
    for (size_t i = 0; i < found.count; i++)
        if (!found.values[i])
            return fail(why, KIND_NOT_FOUND,
                        "the result is no longer stored: its run was just deleted, or the result "
                        "store has lost it");
    return true;
}

static bytes *assemble(const reading *self, findings found, failure *why)
{
    if (!all_are_there(found, why))
        return NULL;
    if (self->is_grouped)
        return table_gather(found.values, found.count, self->cut, why);
    AUTO_BYTES bytes *whole = blob_join(found);
    return self->is_cut ? table_gather(&whole, 1, self->cut, why) : bytes_retain(whole);
}

static void on_pieces(void *state, findings found)
{
    reading *self = state;
    failure why;
    AUTO_BYTES bytes *content = assemble(self, found, &why);
    self->receiver.handler(self->receiver.state, content, &why);
    reading_free(self);
}

static int64_t rows_in_group(const step_output *rows, int64_t index)
{
    return json_integer_value(json_array_get(rows->group_rows, (size_t)index));
}

/* The group that holds this row, or the last one. *start is the number of its first row. */
static int64_t group_at(const step_output *rows, int64_t row, int64_t *start)
{
    int64_t index = 0;
    *start = 0;
    while (index + 1 < rows->part.pieces && *start + rows_in_group(rows, index) <= row)
        *start += rows_in_group(rows, index++);
    return index;
}

row_span span_within_group(const step_output *rows, row_span wanted)
{
    if (!rows->group_rows)
        return wanted;
    int64_t start;
    int64_t index = group_at(rows, wanted.first, &start);
    int64_t end = start + rows_in_group(rows, index);
    return (row_span){wanted.first, end > wanted.first && end < wanted.end ? end : wanted.end};
}

static void get_pieces(runs *self, const kept_part *part, int64_t first, int64_t last,
                       reading *begun)
{
    for (int64_t number = first; number <= last; number++)
        piece_get(self->on.store, folder_of(part), number);
    store_then(self->on.store, folder_channel(part->in_redis),
               (continuation){on_pieces, begun, abandon});
}

static void get_all(runs *self, const char *run_id, const kept_part *part, reading *begun)
{
    if (part->folder[0]) {
        get_pieces(self, part, 0, part->pieces - 1, begun);
        return;
    }
    blob_get(self->on.store, run_key(run_id).text, part->name, (size_t)part->size);
    store_then(self->on.store, blob_channel((size_t)part->size),
               (continuation){on_pieces, begun, abandon});
}

void part_read(runs *self, const char *run_id, const kept_part *part, part_receiver receiver)
{
    reading *begun = NEW(reading);
    begun->receiver = receiver;
    get_all(self, run_id, part, begun);
}

table_cut cut_of(const step_output *rows, row_span wanted)
{
    return (table_cut){wanted.first, wanted.end - wanted.first, rows->columns, rows->types,
                       rows->truncated};
}

row_span span_of_all(const step_output *rows)
{
    return (row_span){0, rows->row_count > 0 ? rows->row_count : 0};
}

bool span_is_all(const step_output *rows, row_span span)
{
    return span.first == 0 && span.end >= rows->row_count;
}

void rows_read(runs *self, const char *run_id, const step_output *rows, row_span wanted,
               part_receiver receiver)
{
    reading *begun = NEW(reading);
    *begun = (reading){.receiver = receiver,
                       .is_grouped = rows->group_rows != NULL,
                       .is_cut = !span_is_all(rows, wanted),
                       .cut = cut_of(rows, wanted)};
    json_incref(rows->columns);
    json_incref(rows->types);
    if (!begun->is_grouped) {
        get_all(self, run_id, &rows->part, begun);
        return;
    }
    int64_t start;
    int64_t last =
        group_at(rows, wanted.end > wanted.first ? wanted.end - 1 : wanted.first, &start);
    int64_t first = group_at(rows, wanted.first, &start);
    begun->cut.skip -= start;
    get_pieces(self, &rows->part, first, last, begun);
}
