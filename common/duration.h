/* Lengths of time, as people write them. */
#pragma once
#include <stdbool.h>

/* Reads seconds, or a number with s, m, h or d. It is never negative. */
bool duration_parse(const char *text, double *seconds);
