/* Turns the files that a block left in its folder into artifacts. */
#pragma once
#include "proto/message.h"
#include "sandbox/scratch.h"

/* Adds `artifacts` and their parts to `done`, in the order of their paths, and to its `warnings`
 * the files that are left out. */
bool artifacts_collect(const scratch *folders, const char *folder, const block_limits *limits,
                       message *done, failure *why);
