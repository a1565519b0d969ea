/* Jansson's allocator. A program, but never libaskq, installs one of these before any value exists.
 * Both abort when memory runs out, where Jansson would give a NULL that reads as a missing field.
 */
#pragma once
#include <stddef.h>

void json_allocator_install(void);

/* A faster one, since small, short-lived values cost the programs on a run's path about a fifth of
 * their time in malloc. It is for a program that uses Jansson on one thread at a time and never
 * calls json_dumps. Under ASan this installs the plain one, so that every value is still checked.
 */
void json_pool_install(void);
/* The pool itself. */
void *json_pool_allocate(size_t size);
void json_pool_release(void *memory);
