/* What the sources of all tenants read. */
#pragma once
#include "broker/sources/sources.h"

/* Whether the target of any source names that path, or one inside it. */
bool sources_use_path(const sources *self, const char *path);
