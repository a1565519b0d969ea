/* The number by which `askq up` and `askq restore` refuse data that is newer than they are. */
#pragma once
#include "common/failure.h"

/* Raises it to the format that this broker writes, in a home that has one. After an upgrade, a
 * broker may be started by an older `askq up` that is still running. */
bool home_raise_format(failure *why);
