/* How far a measured share, or a difference of two, can be trusted. Intervals are at 95%. */
#pragma once
#include <stddef.h>

typedef struct {
    double low;
    double high;
} interval;

/* Two configurations on the same questions, counted by which was right. */
typedef struct {
    size_t both;
    size_t only_first;
    size_t only_second;
    size_t neither;
} paired_counts;

/* Wilson's score interval. `total` is at least 1. */
interval share_interval(size_t hits, size_t total);
/* For the second's accuracy less the first's, by Newcombe's score method for paired data. */
interval paired_interval(paired_counts counts);
/* McNemar's exact test, two-sided. */
double paired_p_value(paired_counts counts);
