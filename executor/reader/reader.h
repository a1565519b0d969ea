/* A reader: a child process that carries out one order at a time, and keeps its sources open
 * between them, each in a seat that the executor chooses.
 *
 * Sources on a network share readers. A source in a file has readers of its own, each of which
 * enters a jail before it opens the file and never takes another source. */
#pragma once

enum { READER_SEATS = 8, READER_IDLE_MS = 30000 };

/* One side's descriptors. With a single socket for both ways, reading a report would wake the
 * reader for nothing. */
typedef struct {
    int orders;  /* a socket */
    int reports; /* a pipe */
    int cancel;  /* an eventfd, which the executor both sets and clears */
} reader_ends;

/* Exits when the executor closes the channel. */
_Noreturn void reader_serve(reader_ends ends);
