/* An answer's rows as CSV or JSON, a little at a time, so that neither all of the rows nor all of
 * the text is ever in memory. */
#pragma once
#include "client/spreadsheet_cell.h"
#include "proto/message.h"

typedef struct row_text row_text;

/* CSV that is safe to open in a spreadsheet, with numbers left as numbers. */
row_text *row_text_csv(void);
/* CSV for a spreadsheet alone, with a byte-order mark, which shows each cell as it is. */
row_text *row_text_spreadsheet(decimal_mark mark);
/* The last value in `document`, at any depth, must be an empty array: the rows go there. A line
 * break follows the document. */
row_text *row_text_json(const json_t *document);
/* The same for a run, whose `answer` is moved to its end and given `rows`. */
row_text *row_text_run(json_t *run);
bool row_text_is_csv(const row_text *self);
void row_text_destroy(row_text **self);
#define AUTO_ROW_TEXT __attribute__((cleanup(row_text_destroy)))

/* Takes in the table of a reply: the first, and then each that next_group_request leads to. */
bool row_text_feed(row_text *self, const message *reply, failure *why);

typedef enum { ROW_TEXT_GOES_ON, ROW_TEXT_NEEDS_GROUP, ROW_TEXT_ENDED } row_text_state;
/* Appends some tens of kilobytes at most, unless one row is larger, and says what comes next. */
row_text_state row_text_append(row_text *self, buffer *out);

/* A new request for the row group that follows this reply's, or NULL after the last. */
message *next_group_request(const message *reply);
