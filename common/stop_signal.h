/* SIGTERM and SIGINT, as an event that a loop can poll for. */
#pragma once

/* Installs the handlers. The descriptor becomes readable at each signal. */
int stop_signal_watch(void);
/* Clears the descriptor, and gives how many signals have come in all. */
int stop_signal_count(void);
