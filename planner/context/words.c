#include "planner/context/words.h"
#include "common/buffer.h"
#include "common/text.h"
#include <string.h>
#include <utf8proc.h>

enum { FIRST_UNSPACED_SCRIPT = 0x3040, FOLDED_MAX = 32 };

typedef enum { SEPARATOR, MARK, LOWER, UPPER, DIGIT, IDEOGRAPH } character_class;

typedef enum { NAME_WHOLE, NAME_PARTS, NAME_PARTS_AND_WHOLE } name_reading;

static const char stop_words[] =
    "a an the of in on at to for from by with and or is are was were be been what which who whom "
    "whose how many much do does did that this these those there their its it as all each me "
    "please "
    "show list give find have has had le la les de des du un une et en est sont quel quels quelle "
    "quelles par combien и в на по с у какие сколько";

/* These name what to do with the data, though now and then a column too. */
static const char operation_words[] =
    "number count total average sum least most highest lowest largest smallest maximum minimum max "
    "min distinct different both than more less not no any every per but where when return tell "
    "refers percentage";

static character_class class_of(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    if (category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT)
        return UPPER;
    if (category == UTF8PROC_CATEGORY_LO && character >= FIRST_UNSPACED_SCRIPT)
        return IDEOGRAPH;
    if (category >= UTF8PROC_CATEGORY_LL && category <= UTF8PROC_CATEGORY_LO)
        return LOWER;
    if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
        return MARK;
    return category == UTF8PROC_CATEGORY_ND ? DIGIT : SEPARATOR;
}

/* Reads one character and moves past it. An invalid byte reads as a space. */
static int32_t take_character(const char **at)
{
    int32_t character = ' ';
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)*at, -1, &character);
    if (**at)
        *at += size > 0 ? size : 1;
    return size > 0 ? character : ' ';
}

static void append_folded(buffer *out, int32_t character)
{
    int32_t folded[FOLDED_MAX];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character, folded, FOLDED_MAX,
                                UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK, NULL);
    for (utf8proc_ssize_t i = 0; i < count && i < FOLDED_MAX; i++) {
        uint8_t encoded[4];
        buffer_append(out, encoded, (size_t)utf8proc_encode_char(folded[i], encoded));
    }
}

/* Whether a name divides before `current`: unit|Price, HTTP|Server, line|2. */
static bool starts_part(character_class previous, character_class current, const char *following)
{
    if ((previous == DIGIT) != (current == DIGIT))
        return true;
    return current == UPPER && (previous == LOWER || class_of(take_character(&following)) == LOWER);
}

static void append_word(buffer *out, const buffer *word)
{
    if (word->size > 0 && out->size > 0)
        buffer_append_char(out, ' ');
    buffer_append_text(out, buffer_text(word));
}

static void end_word(buffer *out, buffer *whole, buffer *parts, name_reading reading)
{
    bool is_divided = parts->size > whole->size;
    if (is_divided)
        append_word(out, parts);
    if (!is_divided || reading != NAME_PARTS)
        append_word(out, whole);
    buffer_truncate(whole, 0);
    buffer_truncate(parts, 0);
}

static char *to_words(const char *text, name_reading reading)
{
    buffer out = {0};
    AUTO_BUFFER buffer whole = {0};
    AUTO_BUFFER buffer parts = {0};
    character_class previous = SEPARATOR;
    for (const char *at = text; *at;) {
        int32_t character = take_character(&at);
        character_class current = class_of(character);
        if (current == MARK)
            continue;
        if (current == SEPARATOR || current == IDEOGRAPH || previous == IDEOGRAPH)
            end_word(&out, &whole, &parts, reading);
        if (current != SEPARATOR && reading != NAME_WHOLE) {
            if (whole.size > 0 && starts_part(previous, current, at))
                buffer_append_char(&parts, ' ');
            append_folded(&parts, character);
        }
        if (current != SEPARATOR)
            append_folded(&whole, character);
        previous = current;
    }
    end_word(&out, &whole, &parts, reading);
    return buffer_take(&out);
}

char *words_fold(const char *text)
{
    return to_words(text, NAME_WHOLE);
}

char *words_split_names(const char *text)
{
    return to_words(text, NAME_PARTS_AND_WHOLE);
}

char *words_of_name(const char *text)
{
    return to_words(text, NAME_PARTS);
}

char *words_next(char **rest)
{
    return *rest && **rest ? strsep(rest, " ") : NULL;
}

static bool holds(const char *words, const char *phrase, bool allows_plural)
{
    size_t size = strlen(phrase);
    for (const char *at = words; size > 0 && (at = strstr(at, phrase)); at++) {
        char after = at[size + (allows_plural && at[size] == 's')];
        if ((at == words || at[-1] == ' ') && (after == ' ' || !after))
            return true;
    }
    return false;
}

bool words_contain(const char *words, const char *phrase)
{
    return holds(words, phrase, true);
}

float word_weight(const char *word)
{
    if (holds(stop_words, word, false))
        return 0;
    return holds(operation_words, word, false) ? 0.3F : 1;
}
