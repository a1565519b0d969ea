/* The shell around the broker's logic: its sockets, its clock and its store. */
#pragma once

/* Serves until SIGTERM or SIGINT, and returns the exit status. */
int server_run(void);
