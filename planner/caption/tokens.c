#include "planner/caption/tokens.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <utf8proc.h>

#define DIGITS "0123456789"

enum { GROUP_DIGITS = 3, SCALE_MIN = 1000, FIRST_UNSPACED_SCRIPT = 0x3040 };
/* In bytes, of which a Russian letter has two. */
enum { RUSSIAN_STEM_MIN = 6, PLURAL_STEM_MIN = 3 };

/* Folded as words_fold does. */
static const struct {
    double value;
    const char *words;
} number_words[] = {
    {0, "zero ноль"},
    {1, "one single один одна одно одного одному однои одним одну"},
    {2, "two deux два две двое двух двумя"},
    {3, "three trois три трое трех тремя"},
    {4, "four quatre четыре четверо четырех четырьмя"},
    {5, "five cinq пять пяти пятью"},
    {6, "six шесть шести шестью"},
    {7, "seven sept семь семи"},
    {8, "eight huit восемь восьми"},
    {9, "nine neuf девять девяти девятью"},
    {10, "ten dix десять десяти десятью"},
    {12, "dozen douzaine"},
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

static const char *const months[] = {
    "january jan janvier январ*",
    "february feb fevrier феврал*",
    "march mar mars март*",
    "april apr avril апрел*",
    "may mai маи мая мае",
    "june jun juin июн*",
    "july jul juillet июл*",
    "august aug aout август*",
    "september sep septembre сентябр*",
    "october oct octobre октябр*",
    "november nov novembre ноябр*",
    "december dec decembre декабр*",
};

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
bool ends_sentence(const char *text, const char *at)
{
    if (at - text >= 2 && text_starts_with(at - 2, "。"))
        return true;
    return strchr(".!?", *at) && at[1] == ' ' && !letter_size(at + 2, UTF8PROC_CATEGORY_LL) &&
           (*at != '.' || !is_abbreviation(text, at));
}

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

static token *add(token_list *list, token_kind kind, const char *start, const char *end)
{
    AUTO_FREE char *written = text_copy_size(start, (size_t)(end - start));
    list->items = memory_resize(list->items, list->count + 1, sizeof(token));
    list->items[list->count] = (token){
        .kind = kind,
        .word = words_fold(written),
        .written = start,
        .is_capital = letter_size(start, UTF8PROC_CATEGORY_LU) > 0,
    };
    return &list->items[list->count++];
}

static void set_whole(token *number, double value)
{
    number->kind = TOKEN_NUMBER;
    number->readings[0] = number->readings[1] = (reading){value, 0.5};
}

/* Takes a date such as 09.03.2024 as three numbers, and returns its end; else `at` itself. */
static const char *add_dotted_date(token_list *list, const char *at)
{
    size_t day = strspn(at, DIGITS);
    bool is_date = day <= 2 && at[day] == '.' && strspn(at + day + 1, DIGITS) == 2 &&
                   at[day + 3] == '.' && isdigit((unsigned char)at[day + 4]);
    for (date_part part = DATE_DAY; is_date && part != DATE_NONE; part--) {
        const char *start = at + (part != DATE_DAY);
        at = start + strspn(start, DIGITS);
        token *number = add(list, TOKEN_NUMBER, start, at);
        set_whole(number, strtod(number->word, NULL));
        number->part = part;
    }
    return at;
}

static const char *add_number(token_list *list, const char *at)
{
    const char *date_end = add_dotted_date(list, at);
    if (date_end != at)
        return date_end;
    reading english;
    reading french;
    const char *english_end = read_number(at, '.', &english);
    const char *french_end = read_number(at, ',', &french);
    const char *end = english_end > french_end ? english_end : french_end;
    token *number = add(list, TOKEN_NUMBER, at, end);
    /* A reading that stops short, as 12 does in "12,5", is no reading of it. */
    number->readings[0] = english_end == end ? english : french;
    number->readings[1] = french_end == end ? french : english;
    const char *unit = end + strspn(end, " \u00A0\u202F");
    number->is_percentage = *unit == '%' || text_starts_with(unit, "percent");
    return end;
}

/* Joins "million" to the 1.2 that stands before it. */
static void apply_scale(token_list *list)
{
    const token *scale = token_at(list, list->count - 1);
    if (scale->readings[0].value < SCALE_MIN ||
        token_at(list, list->count - 2)->kind != TOKEN_NUMBER)
        return;
    token *number = &list->items[list->count - 2];
    for (size_t i = 0; i < COUNT_OF(number->readings); i++) {
        number->readings[i].value *= scale->readings[0].value;
        number->readings[i].tolerance *= scale->readings[0].value;
    }
    free(list->items[--list->count].word);
}

/* A script without spaces gives a word for each character. */
static const char *word_end(const char *start)
{
    for (const char *at = start;;) {
        int32_t character = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)at, -1, &character);
        utf8proc_category_t category = utf8proc_category(character);
        if (size < 1 || category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_ME)
            return at;
        if (character >= FIRST_UNSPACED_SCRIPT)
            return at == start ? at + size : at;
        at += size;
    }
}

static const char *add_word(token_list *list, const char *at)
{
    const char *end = word_end(at);
    token *word = add(list, TOKEN_WORD, at, end);
    for (size_t i = 0; i < COUNT_OF(number_words); i++)
        if (token_is(word, number_words[i].words))
            set_whole(word, number_words[i].value);
    apply_scale(list);
    return end;
}

static void add_punctuation(token_list *list, const char *text, const char *at)
{
    if (ends_sentence(text, at))
        add(list, TOKEN_STOP, at, at);
    else if (*at == ',' || *at == ';' || text_starts_with(at, "，"))
        add(list, TOKEN_COMMA, at, at);
    else if (*at == ':' || text_starts_with(at, "—"))
        add(list, TOKEN_COLON, at, at);
}

token_list tokens_read(const char *text)
{
    token_list list = {0};
    for (const char *at = text; *at;)
        if (isdigit((unsigned char)*at))
            at = add_number(&list, at);
        else if (word_end(at) != at)
            at = add_word(&list, at);
        else
            add_punctuation(&list, text, at++);
    return list;
}

void tokens_release(token_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].word);
    free(self->items);
    *self = (token_list){0};
}

const token *token_at(const token_list *self, size_t index)
{
    static char no_word[] = "";
    static const token nothing = {.word = no_word, .written = no_word};
    return index < self->count ? &self->items[index] : &nothing;
}

void tokens_replace(token_list *self, size_t index, size_t count, bit_set rows, bit_set facets)
{
    token *name = &self->items[index];
    for (size_t i = 1; i < count; i++)
        free(name[i].word);
    memmove(name + 1, name + count, (self->count - index - count) * sizeof(token));
    self->count -= count - 1;
    name->kind = TOKEN_NAME;
    name->word[0] = '\0';
    name->rows = rows;
    name->facets = facets;
}

bool token_is(const token *self, const char *words)
{
    for (const char *at = words; *at; at += strspn(at, "* ")) {
        size_t size = strcspn(at, "* ");
        if (strncmp(self->word, at, size) == 0 && (at[size] == '*' || !self->word[size]))
            return true;
        at += size;
    }
    return false;
}

static bool is_russian_ending(const char *ending)
{
    return text_in(ending, (const char *[]){"",   "а",  "я",  "ы",  "и",   "е",   "у",  "ю",  "ь",
                                            "о",  "ом", "ем", "ои", "еи",  "ов",  "ев", "ах", "ях",
                                            "ам", "ям", "ым", "ых", "ами", "ями", NULL});
}

static bool is_plural_of(const char *plural_ending, const char *ending)
{
    if (text_equal(ending, "y"))
        return text_equal(plural_ending, "ies");
    return !ending[0] && text_in(plural_ending, (const char *[]){"s", "es", "x", NULL});
}

bool words_are_alike(const char *left, const char *right)
{
    size_t shared = 0;
    while (left[shared] && left[shared] == right[shared])
        shared++;
    if (!left[shared] && !right[shared])
        return shared > 0;
    if (shared >= PLURAL_STEM_MIN && (is_plural_of(left + shared, right + shared) ||
                                      is_plural_of(right + shared, left + shared)))
        return true;
    for (size_t stem = shared; stem >= RUSSIAN_STEM_MIN; stem--)
        if (is_russian_ending(left + stem) && is_russian_ending(right + stem))
            return true;
    return false;
}

bool tokens_have_alike(const token_list *self, const char *word)
{
    for (size_t i = 0; i < self->count; i++)
        if (words_are_alike(self->items[i].word, word))
            return true;
    return false;
}

bool token_states(const token *self, double value)
{
    for (size_t i = 0; self->kind == TOKEN_NUMBER && i < COUNT_OF(self->readings); i++) {
        reading read = self->readings[i];
        if (fabs(fabs(value) - read.value) <= read.tolerance ||
            (self->is_percentage && fabs(fabs(value) * 100 - read.value) <= read.tolerance))
            return true;
    }
    return false;
}

int token_month(const token *self)
{
    for (size_t i = 0; i < COUNT_OF(months); i++)
        if (token_is(self, months[i]))
            return (int)i + 1;
    return 0;
}
