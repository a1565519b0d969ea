#include "planner/caption/wording.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { GROUP_DIGITS = 3, SOUND_DIGITS = 12, DOUBLE_DIGITS = 15, DECIMALS_KEPT = 4 };

/* From here on, twelve digits would not reach the cents. */
#define LARGE 1e9

static const wording english = {
    .colon = ": ",
    .semicolon = "; ",
    .group_mark = ",",
    .decimal_mark = '.',
    .rows_before = " in these ",
    .rows_after = " rows",
    .always = "always ",
    .highest = "highest ",
    .lowest = "lowest ",
    .from = "from ",
    .to = " to ",
    .more_before = " and ",
    .more_after = " more",
    .count = "count",
    .sum = "sum",
    .average = "average",
    .value = "value",
};

static const wording french = {
    .colon = "\u00A0: ",
    .semicolon = "\u00A0; ",
    .group_mark = "\u202F",
    .decimal_mark = ',',
    .rows_before = " sur ces ",
    .rows_after = " lignes",
    .always = "toujours ",
    .highest = "maximum ",
    .lowest = "minimum ",
    .from = "de ",
    .to = " à ",
    .more_before = " et ",
    .more_after = " de plus",
    .count = "nombre",
    .sum = "somme",
    .average = "moyenne",
    .value = "valeur",
};

static const wording russian = {
    .colon = ": ",
    .semicolon = "; ",
    .group_mark = "\u00A0",
    .decimal_mark = ',',
    .rows_before = " в этих строках (",
    .rows_after = ")",
    .always = "везде ",
    .highest = "максимум ",
    .lowest = "минимум ",
    .from = "от ",
    .to = " до ",
    .more_before = " и ещё ",
    .more_after = "",
    .count = "количество",
    .sum = "сумма",
    .average = "среднее",
    .value = "значение",
};

static const char english_words[] = "the of in for from by with and is are was were what which who "
                                    "how many much do did each per show list have has";
static const char french_words[] =
    "le la les l de des du d un une et en est sont quel quelle quels quelles qui que combien par "
    "pour dans avec chaque ont au aux il moyen moyenne nombre montre donne affiche";

static bool is_cyrillic(const char *word)
{
    return (unsigned char)word[0] == 0xD0 || (unsigned char)word[0] == 0xD1;
}

/* By a vote, since a question may quote a name in another language. */
const wording *wording_for(const char *question)
{
    AUTO_FREE char *words = words_fold(question);
    size_t for_english = 0;
    size_t for_french = 0;
    size_t for_russian = 0;
    char *rest = words;
    for (const char *word; (word = words_next(&rest));) {
        for_english += words_contain(english_words, word);
        for_french += words_contain(french_words, word);
        for_russian += is_cyrillic(word);
    }
    if (for_russian > for_english && for_russian > for_french)
        return &russian;
    return for_french > for_english ? &french : &english;
}

double without_noise(double value)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%.*g", fabs(value) < LARGE ? SOUND_DIGITS : DOUBLE_DIGITS,
                   value);
    return strtod(text, NULL) + 0.0; /* which makes 0 of -0 */
}

static void append_digits(buffer *out, const wording *language, const char *number)
{
    if (*number == '-')
        buffer_append_char(out, *number++);
    size_t whole = strspn(number, "0123456789");
    for (size_t i = 0; number[i]; i++) {
        if (i > 0 && i < whole && (whole - i) % GROUP_DIGITS == 0)
            buffer_append_text(out, language->group_mark);
        buffer_append(out, number[i] == '.' ? &language->decimal_mark : &number[i], 1);
    }
}

void wording_append_amount(buffer *out, const wording *language, cell amount)
{
    AUTO_BUFFER buffer number = {0};
    if (amount.kind != CELL_FLOAT) {
        cell_append_text(&number, amount);
        append_digits(out, language, number.data);
        return;
    }
    double value = without_noise(amount.real);
    buffer_printf(&number, "%.*g", DOUBLE_DIGITS, value);
    const char *point = strchr(number.data, '.');
    if (point && !strchr(point, 'e') && strlen(point + 1) > DECIMALS_KEPT) {
        buffer_append_text(out, "≈");
        buffer_truncate(&number, 0);
        buffer_printf(&number, fabs(value) < 1 ? "%.3g" : "%.2f", value);
    }
    append_digits(out, language, number.data);
}
