/* Which files a jail may open: Landlock. Failures leave errno set. */
#pragma once
#include <stdbool.h>

/* The kernel's Landlock ABI, or -1. */
int paths_landlock_version(void);
/* From now on this thread writes only below `folder`, and reads only there and in `readable`. */
bool paths_confine(const char *folder, const char *const *readable);
