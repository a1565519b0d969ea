/* A faster allocator for Jansson, whose small, short-lived values cost the programs on a run's path
 * about a fifth of their time in malloc. */
#pragma once

/* Call it before any value exists, in a program that uses Jansson on one thread at a time and never
 * calls json_dumps. Under ASan it does nothing, so that every value is still checked. */
void json_pool_install(void);
