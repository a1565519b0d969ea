#include "planner/same_question.h"
#include "common/json.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

enum {
    YEAR_DIGITS = 4,
    DAY_DIGITS = 8,
    EPOCH_DIGITS = 10,
    EPOCH_MS_DIGITS = 13,
    EPOCH_YEAR = 1970,
    SECONDS_A_YEAR = 31556952,
    FIRST_YEAR = 2010,
    LAST_YEAR = 2099
};

static const char digits[] = "0123456789";

char *question_key(const char *question)
{
    AUTO_FREE char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)question);
    buffer key = {0};
    for (const char *at = folded ? folded : question; *at; at++)
        if (!isspace((unsigned char)*at))
            buffer_append_char(&key, *at);
        else if (key.size > 0 && key.data[key.size - 1] != ' ')
            buffer_append_char(&key, ' ');
    while (key.size > 0 && strchr("?!. ", key.data[key.size - 1]))
        buffer_truncate(&key, key.size - 1);
    return buffer_take(&key);
}

/* The latest year in a text, from such as 2024 or 20240314; 0 for none. A count of seconds since
 * 1970 stands for its year. */
static long latest_year(const char *text)
{
    long latest = 0;
    for (size_t size; *(text += strcspn(text, digits)); text += size) {
        size = strspn(text, digits);
        bool is_epoch = size == EPOCH_DIGITS || size == EPOCH_MS_DIGITS;
        if (!is_epoch && (size < YEAR_DIGITS || size > DAY_DIGITS || size % 2 != 0))
            continue;
        AUTO_FREE char *opening = text_copy_size(text, is_epoch ? EPOCH_DIGITS : YEAR_DIGITS);
        long number = strtol(opening, NULL, 10);
        long year = is_epoch ? EPOCH_YEAR + number / SECONDS_A_YEAR : number;
        if (year >= FIRST_YEAR && year <= LAST_YEAR && year > latest)
            latest = year;
    }
    return latest;
}

bool example_can_answer(const note_example *example)
{
    if (example->db_id || !example->question || !(example->sql || example->plan))
        return false;
    AUTO_BUFFER buffer answer = {0};
    if (example->plan)
        json_append(&answer, example->plan);
    else
        buffer_append_text(&answer, example->sql);
    /* A year ends where the next begins. */
    return latest_year(buffer_text(&answer)) <= latest_year(example->question) + 1;
}
