#include "planner/reply/caption.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include "planner/fiber.h"
#include "planner/reply/reply.h"
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <utf8proc.h>

#define DIGITS "0123456789"

enum { CAPTION_MAX_BYTES = 800, SENTENCES_MAX = 2, GROUP_DIGITS = 3 };

/* Folded as words_fold does. The words for one are left out, since they also serve as articles. */
static const struct {
    double value;
    const char *words;
} number_words[] = {
    {2, "two deux два две"},
    {3, "three trois три"},
    {4, "four quatre четыре"},
    {5, "five cinq пять"},
    {6, "six шесть"},
    {7, "seven sept семь"},
    {8, "eight huit восемь"},
    {9, "nine neuf девять"},
    {10, "ten dix десять"},
    {11, "eleven onze одиннадцать"},
    {12, "twelve douze двенадцать"},
    {13, "thirteen treize тринадцать"},
    {14, "fourteen quatorze четырнадцать"},
    {15, "fifteen quinze пятнадцать"},
    {16, "sixteen seize шестнадцать"},
    {17, "seventeen семнадцать"},
    {18, "eighteen восемнадцать"},
    {19, "nineteen девятнадцать"},
    {20, "twenty vingt двадцать"},
    {30, "thirty trente тридцать"},
    {40, "forty quarante сорок"},
    {50, "fifty cinquante пятьдесят"},
    {60, "sixty soixante шестьдесят"},
    {70, "seventy семьдесят"},
    {80, "eighty восемьдесят"},
    {90, "ninety девяносто"},
    {1e2, "hundred сто"}, /* not "cent", which is also in "per cent" */
    {1e3, "thousand mille тысяча тысячи тысяч"},
    {1e6, "million millions миллион миллиона миллионов"},
    {1e9, "billion milliard milliards миллиард миллиарда миллиардов"},
};

/* One way to read a written number: 12.5 stands for whatever rounds to it. */
typedef struct {
    double value;
    double tolerance;
} reading;

/* "1,234" is a thousand in English and about one in French, so there are two readings. */
typedef struct {
    reading readings[2];
    bool is_percentage;
    bool is_found;
} number;

typedef struct {
    number *items;
    size_t count;
} number_list;

/* The size of a mark between thousands that starts here, or 0. */
static size_t group_mark_size(const char *at, char decimal_mark)
{
    static const char *const marks[] = {",", ".", " ", "'", "\u00A0", "\u202F", "\u2009"};
    for (size_t i = 0; *at != decimal_mark && i < COUNT_OF(marks); i++)
        if (text_starts_with(at, marks[i]) && strspn(at + strlen(marks[i]), DIGITS) == GROUP_DIGITS)
            return strlen(marks[i]);
    return 0;
}

static const char *take_digits(buffer *digits, const char *at)
{
    size_t size = strspn(at, DIGITS);
    buffer_append(digits, at, size);
    return at + size;
}

/* Returns the number's end. */
static const char *read_number(const char *at, char decimal_mark, reading *out)
{
    AUTO_BUFFER buffer digits = {0};
    at = take_digits(&digits, at);
    bool may_group = digits.size <= GROUP_DIGITS && digits.data[0] != '0';
    for (size_t size; may_group && (size = group_mark_size(at, decimal_mark));)
        at = take_digits(&digits, at + size);
    size_t decimals = *at == decimal_mark ? strspn(at + 1, DIGITS) : 0;
    if (decimals > 0) {
        buffer_append_char(&digits, '.');
        at = take_digits(&digits, at + 1);
    }
    *out = (reading){strtod(digits.data, NULL), 0.5000001 * pow(10, -(double)decimals)};
    return at;
}

static void add_number(number_list *list, number added)
{
    list->items = memory_resize(list->items, list->count + 1, sizeof(number));
    list->items[list->count++] = added;
}

static void add_numbers_in_words(number_list *list, const char *text)
{
    AUTO_FREE char *words = words_fold(text);
    char *rest = words;
    for (const char *word; (word = words_next(&rest));) {
        for (size_t i = 0; i < COUNT_OF(number_words); i++) {
            reading value = {number_words[i].value, 0.5};
            if (words_contain(number_words[i].words, word))
                add_number(list, (number){.readings = {value, value}});
        }
    }
}

/* Takes a date such as 09.03.2024 as three numbers, and returns its end; else `at` itself. */
static const char *add_dotted_date(number_list *list, const char *at)
{
    size_t day = strspn(at, DIGITS);
    bool is_date = day <= 2 && at[day] == '.' && strspn(at + day + 1, DIGITS) == 2 &&
                   at[day + 3] == '.' && isdigit((unsigned char)at[day + 4]);
    for (int part = 0; is_date && part < 3; part++) {
        char *end = NULL;
        reading value = {(double)strtol(at + (part > 0), &end, 10), 0.5};
        add_number(list, (number){.readings = {value, value}});
        at = end;
    }
    return at;
}

static void add_numbers(number_list *list, const char *text)
{
    for (const char *at = text; (at = strpbrk(at, DIGITS));) {
        at = add_dotted_date(list, at);
        if (!isdigit((unsigned char)*at))
            continue;
        number found = {0};
        const char *english_end = read_number(at, '.', &found.readings[0]);
        const char *french_end = read_number(at, ',', &found.readings[1]);
        /* A reading that stops short, as 12 does in "12,5", is no reading of it. */
        if (english_end != french_end)
            found.readings[english_end > french_end] = found.readings[english_end < french_end];
        at = english_end > french_end ? english_end : french_end;
        const char *unit = at + strspn(at, " \u00A0\u202F");
        found.is_percentage = *unit == '%' || text_starts_with(unit, "percent");
        add_number(list, found);
    }
}

static void mark_found(number_list *stated, double value)
{
    for (size_t i = 0; i < stated->count; i++) {
        number *each = &stated->items[i];
        for (size_t r = 0; r < COUNT_OF(each->readings); r++) {
            reading read = each->readings[r];
            each->is_found |= fabs(fabs(value) - read.value) <= read.tolerance;
            each->is_found |=
                each->is_percentage && fabs(fabs(value) * 100 - read.value) <= read.tolerance;
        }
    }
}

static void mark_found_in_text(number_list *stated, const char *text, bool with_words)
{
    number_list held = {0};
    add_numbers(&held, text);
    if (with_words)
        add_numbers_in_words(&held, text);
    for (size_t i = 0; i < held.count; i++) {
        mark_found(stated, held.items[i].readings[0].value);
        mark_found(stated, held.items[i].readings[1].value);
    }
    free(held.items);
}

static bool all_found(const number_list *stated)
{
    for (size_t i = 0; i < stated->count; i++)
        if (!stated->items[i].is_found)
            return false;
    return true;
}

static void mark_found_in_row(number_list *stated, const table *answer, size_t row)
{
    for (size_t column = 0; column < table_column_count(answer); column++) {
        cell value = table_cell(answer, row, column);
        double amount = 0;
        if (table_cell_number(answer, row, column, &amount))
            mark_found(stated, amount);
        else if (value.kind == CELL_TEXT && value.size <= CAPTION_MAX_BYTES)
            mark_found_in_text(stated, value.text, true);
    }
}

static bool is_grounded(const char *caption, const table *answer, const char *question)
{
    number_list stated = {0};
    add_numbers(&stated, caption);
    add_numbers_in_words(&stated, caption);
    mark_found_in_text(&stated, question, true);
    if (!table_truncated(answer))
        mark_found(&stated, (double)table_row_count(answer));
    for (size_t column = 0; column < table_column_count(answer); column++)
        mark_found_in_text(&stated, table_column_name(answer, column), false);
    for (size_t row = 0; row < table_row_count(answer) && !all_found(&stated); row++) {
        mark_found_in_row(&stated, answer, row);
        fiber_breathe();
    }
    bool grounded = all_found(&stated);
    free(stated.items);
    return grounded;
}

/* The size of the character at `at` if it is of that category, in any script; else 0. */
static size_t letter_size(const char *at, utf8proc_category_t category)
{
    int32_t character = 0;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)at, -1, &character);
    return size > 0 && utf8proc_category(character) == category ? (size_t)size : 0;
}

static bool is_abbreviation(const char *text, const char *stop)
{
    static const char *const known[] = {"approx", "env", "vs", "No", "Mr", "Mrs", "Dr", "St", NULL};
    const char *start = stop;
    while (start > text && start[-1] != ' ' && start[-1] != '.')
        start--;
    AUTO_FREE char *word = text_copy_size(start, (size_t)(stop - start));
    size_t capital_size = letter_size(word, UTF8PROC_CATEGORY_LU);
    return text_in(word, known) || (capital_size > 0 && !word[capital_size]);
}

/* The full stops of "J. Smith" and "approx. 5" end nothing. */
static bool ends_sentence(const char *text, const char *at)
{
    return strchr(".!?", *at) && at[1] == ' ' && !letter_size(at + 2, UTF8PROC_CATEGORY_LL) &&
           (*at != '.' || !is_abbreviation(text, at));
}

static void keep_first_sentences(buffer *text)
{
    int sentences = 0;
    for (size_t i = 0; i < text->size; i++) {
        bool is_wide_stop = i >= 2 && strncmp(text->data + i - 2, "。", strlen("。")) == 0;
        if ((is_wide_stop || ends_sentence(text->data, text->data + i)) &&
            ++sentences == SENTENCES_MAX)
            buffer_truncate(text, i + 1);
    }
}

char *caption_from_reply(const char *reply, const table *answer, const char *question)
{
    const char *text = reply_after_reasoning(reply);
    if (text_starts_with(text, "Caption:"))
        text += strlen("Caption:");
    AUTO_BUFFER buffer caption = {0};
    excerpt_append_line(&caption, text, (size_t)2 * CAPTION_MAX_BYTES);
    keep_first_sentences(&caption);
    const char *kept = buffer_text(&caption);
    bool is_code = kept[0] == '{' || strstr(kept, "```") || text_starts_with(kept, "SELECT ");
    if (!kept[0] || is_code || caption.size > CAPTION_MAX_BYTES ||
        !is_grounded(kept, answer, question))
        return NULL;
    return buffer_take(&caption);
}
