#include "planner/caption/extremes.h"
#include <math.h>

static const char high_words[] =
    "most highest largest biggest greatest longest priciest busiest top best lead leads led "
    "leading leader peak* maximum tete meilleur* maximal* наибол* максим* лидир* лидер* лучш* пик*";
static const char low_words[] = "least fewest lowest smallest shortest cheapest bottom worst "
                                "minimum minimal* pire* наимен* миним* худш*";
static const char either_words[] = "oldest youngest fastest slowest";
/* After "le plus" or "самый". */
static const char small_words[] = "bas basse* faible* petit* court* низк* мал* дешев* коротк*";
static const char recent_words[] = "recent* ancien* нов* поздн* ранн*";

extreme extreme_at(const token_list *text, size_t at)
{
    const token *before = token_at(text, at - 1);
    const token *said = token_at(text, at);
    const token *after = token_at(text, at + 1);
    if (token_is(after, recent_words) || token_is(before, "next") ||
        (token_is(before, "at") && token_is(said, "least most")))
        return EXTREME_NONE;
    if (token_is(said, "top bottom") && token_is(token_at(text, at - 2), "of among in"))
        return EXTREME_NONE;
    bool has_article = token_is(before, "le la les");
    bool is_of_all = token_is(after, "всего всех");
    if ((has_article && token_is(said, "plus")) || token_is(said, "самы* самая самое самои самую"))
        return token_is(after, small_words) ? EXTREME_LOW : EXTREME_HIGH;
    if (token_is(said, low_words) || (has_article && token_is(said, "moins")) ||
        (is_of_all && token_is(said, "меньше реже")))
        return EXTREME_LOW;
    if (token_is(said, high_words) || (is_of_all && token_is(said, "больше чаще")))
        return EXTREME_HIGH;
    return token_is(said, either_words) ? EXTREME_EITHER : EXTREME_NONE;
}

extreme extremes_in(const token_list *text)
{
    unsigned found = EXTREME_NONE;
    for (size_t at = 0; at < text->count; at++)
        found |= extreme_at(text, at);
    return (extreme)found;
}

static bool is_among(bit_set rows, size_t row)
{
    return row < ROWS_SHOWN && rows & bit(row);
}

/* A sign of -1 makes the lowest the highest. */
static bool ranks_highest(const sheet *answer, size_t column, ranking_claim claim, double sign)
{
    double weakest = INFINITY;
    double value = 0;
    for (size_t row = 0; row < answer->shown_row_count; row++) {
        if (!is_among(claim.rows, row))
            continue;
        if (!table_cell_number(answer->rows, row, column, &value))
            return false;
        weakest = fmin(weakest, sign * value);
    }
    size_t ahead = 0;
    for (size_t row = 0; row < table_row_count(answer->rows); row++) {
        if (is_among(claim.rows, row) || !table_cell_number(answer->rows, row, column, &value))
            continue;
        if (sign * value == weakest && !is_among(claim.may_tie, row))
            return false;
        ahead += sign * value > weakest;
    }
    return ahead == claim.rows_ahead;
}

bool ranking_holds(const sheet *answer, size_t column, ranking_claim claim)
{
    return (claim.end & EXTREME_HIGH && ranks_highest(answer, column, claim, 1)) ||
           (claim.end & EXTREME_LOW && ranks_highest(answer, column, claim, -1));
}

bool states_extreme(const sheet *answer, size_t column, const token *number, extreme end)
{
    double highest = -INFINITY;
    double lowest = INFINITY;
    for (size_t row = 0; row < table_row_count(answer->rows); row++) {
        double value = 0;
        if (table_cell_number(answer->rows, row, column, &value)) {
            highest = fmax(highest, value);
            lowest = fmin(lowest, value);
        }
    }
    return (end & EXTREME_HIGH && token_states(number, highest)) ||
           (end & EXTREME_LOW && token_states(number, lowest));
}
