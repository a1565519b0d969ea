#include "eval/metrics/choice.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/engine/outcome.h"

static size_t group_size(const json_t *predictions, const json_t *member)
{
    size_t size = 0;
    for (size_t index = 0; index < json_array_size(predictions); index++) {
        size +=
            text_equal(outcome_digest(member), outcome_digest(json_array_get(predictions, index)));
    }
    return size;
}

size_t choose_by_vote(const json_t *predictions, size_t *votes)
{
    size_t winner = 0;
    bool winner_has_rows = false;
    *votes = 0;
    for (size_t index = 0; index < json_array_size(predictions); index++) {
        const json_t *prediction = json_array_get(predictions, index);
        size_t size = group_size(predictions, prediction);
        bool has_rows = size > 0 && field_integer(prediction, "row_count", 0) > 0;
        if (has_rows == winner_has_rows ? size > *votes : has_rows) {
            winner = index;
            winner_has_rows = has_rows;
            *votes = size;
        }
    }
    return winner;
}

size_t choose_first_valid(const json_t *predictions)
{
    for (size_t index = 0; index < json_array_size(predictions); index++)
        if (!field(json_array_get(predictions, index), "error"))
            return index;
    return 0;
}
