/* A body whose rows are fetched from the broker and written as the client takes them. A reader that
 * stalls holds one row group, and never the event loop. */
#pragma once
#include "client/row_text.h"
#include "gateway/http/exchange.h"

/* Takes `text`, and feeds it `first` and the groups that follow. They are asked for with the signed
 * link `token`, or for NULL with the caller's key. False after failing the exchange. */
bool row_stream_open(exchange *http, const message *first, row_text *text, const char *token,
                     body_writer *out);
