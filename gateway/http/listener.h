/* The listening socket that the `http` setting names. */
#pragma once
#include "common/failure.h"

/* The descriptor, or -1. *url is where a browser on this machine reaches it; the caller frees it.
 */
int listener_open(char **url, failure *why);
