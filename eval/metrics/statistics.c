#include "eval/metrics/statistics.h"
#include <math.h>

static const double z = 1.959963984540054;

interval share_interval(size_t hits, size_t total)
{
    double count = (double)total;
    double share = (double)hits / count;
    double centre = share + z * z / (2 * count);
    double spread = z * sqrt(share * (1 - share) / count + z * z / (4 * count * count));
    double scale = 1 + z * z / count;
    return (interval){hits == 0 ? 0 : (centre - spread) / scale,
                      hits == total ? 1 : (centre + spread) / scale};
}

/* The phi coefficient, with Newcombe's continuity correction of a positive one. */
static double correlation(paired_counts counts)
{
    double both = (double)counts.both;
    double first = (double)counts.only_first;
    double second = (double)counts.only_second;
    double neither = (double)counts.neither;
    double margins = (both + first) * (second + neither) * (both + second) * (first + neither);
    double cross = both * neither - first * second;
    if (cross > 0)
        cross = fmax(cross - (both + first + second + neither) / 2, 0);
    return margins > 0 ? cross / sqrt(margins) : 0;
}

static double combined_margin(double left, double right, double phi)
{
    return sqrt(fmax(left * left - 2 * phi * left * right + right * right, 0));
}

interval paired_interval(paired_counts counts)
{
    size_t total = counts.both + counts.only_first + counts.only_second + counts.neither;
    double first = (double)(counts.both + counts.only_first) / (double)total;
    double second = (double)(counts.both + counts.only_second) / (double)total;
    interval of_first = share_interval(counts.both + counts.only_first, total);
    interval of_second = share_interval(counts.both + counts.only_second, total);
    double phi = correlation(counts);
    return (interval){
        second - first - combined_margin(second - of_second.low, of_first.high - first, phi),
        second - first + combined_margin(of_second.high - second, first - of_first.low, phi)};
}

double paired_p_value(paired_counts counts)
{
    double differing = (double)(counts.only_first + counts.only_second);
    size_t fewer = counts.only_first < counts.only_second ? counts.only_first : counts.only_second;
    double tail = 0;
    for (size_t count = 0; count <= fewer; count++) {
        double ways = lgamma(differing + 1) - lgamma((double)count + 1) -
                      lgamma(differing - (double)count + 1);
        tail += exp(ways - differing * M_LN2);
    }
    return fmin(2 * tail, 1);
}
