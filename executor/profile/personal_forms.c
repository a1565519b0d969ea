#include "executor/profile/personal_forms.h"
#include "common/memory.h"
#include "common/name_words.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    NUMBER_MAX_BYTES = 40,
    LABEL_MAX_BYTES = 32,
    LABELLED_DIGITS_MIN = 6,
    PHONE_DIGITS_MIN = 8,
    PHONE_DIGITS_MAX = 15,
    IBAN_MIN = 15,
    IBAN_MAX = 34,
};

static unsigned kind_of_words(const char *words)
{
    if (name_ends(words, PHRASES("email", "emails", "e mail", "courriel")))
        return PERSONAL_EMAIL;
    if (name_ends(words, PHRASES("phone", "phones", "telephone", "cellphone", "tel", "fax",
                                 "msisdn", "whatsapp", "telefon", "telefono")) ||
        text_in(words, PHRASES("mobile", "cell", "phonenumber")))
        return PERSONAL_PHONE;
    if (name_ends(words, PHRASES("credit card", "debit card", "creditcard", "cardnumber", "iban",
                                 "bank account")))
        return PERSONAL_CARD;
    if (name_ends(words, PHRASES("ssn", "social security", "passport", "national id", "nino",
                                 "national insurance", "tax id", "taxpayer id", "id card", "snils",
                                 "driver license", "drivers license", "driving licence", "aadhaar",
                                 "cpf", "pesel", "dni", "bsn")))
        return PERSONAL_IDENTITY;
    return 0;
}

unsigned personal_by_name(const char *name)
{
    AUTO_FREE char *words = name_words(name);
    char *last = strrchr(words, ' ');
    bool is_numbered = last && text_in(last + 1, PHRASES("number", "numbers", "no", "num", "nr"));
    if (is_numbered || (last && text_in(last + 1, PHRASES("address", "home", "work", "is"))))
        *last = '\0';
    if (is_numbered && name_ends(words, PHRASES("card", "cc")))
        return PERSONAL_CARD;
    if (is_numbered && name_ends(words, PHRASES("mobile", "cell", "contact")))
        return PERSONAL_PHONE;
    return kind_of_words(words);
}

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte & 0x80);
}

/* `at` is an @ that is not the text's first byte. */
static bool is_email(const char *at)
{
    if (!is_word_byte(at[-1]) && !strchr("_+-", at[-1]))
        return false;
    for (const char *next = at + 1; is_word_byte(*next) || *next == '-' || *next == '.'; next++)
        if (*next == '.' && next > at + 1 && is_word_byte(next[1]) &&
            !isdigit((unsigned char)next[1]) && is_word_byte(next[2]))
            return true;
    return false;
}

/* Digits with single marks between them. */
typedef struct {
    char layout[NUMBER_MAX_BYTES + 1]; /* as written, with 9 for each digit */
    char digits[NUMBER_MAX_BYTES + 1];
    size_t size;
    size_t digit_count;
} number;

static number read_number(const char *at)
{
    number read = {0};
    size_t length = 0;
    for (size_t marks = 0; length < NUMBER_MAX_BYTES && at[length] && marks <= 2; length++) {
        bool is_digit = isdigit((unsigned char)at[length]);
        if (!is_digit && !strchr(length == 0 ? "+(" : " -.()", at[length]))
            break;
        marks = is_digit ? 0 : marks + 1;
        read.layout[length] = (char)(is_digit ? '9' : at[length]);
        if (is_digit) {
            read.digits[read.digit_count++] = at[length];
            read.size = length + 1;
        }
    }
    read.layout[read.size] = '\0';
    return read;
}

/* Other numbers may follow it, after a space. */
static bool begins_as(const number *read, const char *const *layouts)
{
    for (; *layouts; layouts++)
        if (text_starts_with(read->layout, *layouts) && strchr(" ", read->layout[strlen(*layouts)]))
            return true;
    return false;
}

static bool passes_luhn(const char *digits, size_t count)
{
    int sum = 0;
    for (size_t i = 0; i < count; i++) {
        int digit = (digits[count - 1 - i] - '0') * (i % 2 ? 2 : 1);
        sum += digit > 9 ? digit - 9 : digit;
    }
    return sum % 10 == 0;
}

static bool is_card(const number *read)
{
    if (begins_as(read, PHRASES("9999999999999999", "9999 9999 9999 9999", "9999-9999-9999-9999")))
        return strchr("23456", read->digits[0]) && passes_luhn(read->digits, 16);
    return begins_as(read, PHRASES("999999999999999", "9999 999999 99999", "9999-999999-99999")) &&
           read->digits[0] == '3' && passes_luhn(read->digits, 15);
}

static bool is_phone(const number *read)
{
    const char *dot = strchr(read->layout, '.');
    if (read->layout[0] == '+')
        return read->digit_count >= PHONE_DIGITS_MIN && read->digits[0] != '0' &&
               (read->digit_count <= PHONE_DIGITS_MAX || strchr(read->layout, ' ')) &&
               (!dot || strchr(dot + 1, '.'));
    if (read->digits[0] == '0' &&
        begins_as(read, PHRASES("99 99 99 99 99", "99.99.99.99.99", "99999 999999", "999 9999 9999",
                                "9999 999 9999", "9999 999 999", "999-9999-9999")))
        return true;
    return begins_as(read, PHRASES("(999) 999-9999", "(999)999-9999", "(999) 999 9999",
                                   "999-999-9999", "999.999.9999", "9-999-999-9999",
                                   "9 (999) 999-9999", "9 (999) 999-99-99", "9 999 999-99-99"));
}

/* The numbers of the United States, Russia, Brazil and France. */
static bool is_identity(const number *read)
{
    return begins_as(
        read, PHRASES("999-99-9999", "999-999-999 99", "999.999.999-99", "9 99 99 99 999 999 99"));
}

/* As in `"phone": "` or `passport no. X`. */
static unsigned label_before(const char *text, const char *at)
{
    const char *end = at;
    while (end > text && at - end < 2 && isupper((unsigned char)end[-1]))
        end--;
    while (end > text && strchr(" \\\"':=#.[", end[-1]))
        end--;
    const char *start = end;
    while (start > text && end - start < LABEL_MAX_BYTES &&
           (isalpha((unsigned char)start[-1]) || strchr("_ ", start[-1])))
        start--;
    AUTO_FREE char *label = text_copy_size(start, (size_t)(end - start));
    return personal_by_name(label);
}

static unsigned kind_of_number(const char *text, const char *at, const number *read, unsigned named)
{
    if (read->digit_count < LABELLED_DIGITS_MIN || begins_as(read, PHRASES("9999-99-99")))
        return 0;
    bool stands_alone = (at == text || (!is_word_byte(at[-1]) && !strchr("-._/", at[-1]))) &&
                        !is_word_byte(at[read->size]);
    if (stands_alone && is_card(read))
        return PERSONAL_CARD;
    if (stands_alone && is_identity(read))
        return PERSONAL_IDENTITY;
    if (stands_alone && is_phone(read))
        return PERSONAL_PHONE;
    return (named ? named : label_before(text, at)) & ~(unsigned)PERSONAL_EMAIL;
}

static int add_to_remainder(int remainder, char sign)
{
    return isdigit((unsigned char)sign) ? (remainder * 10 + (sign - '0')) % 97
                                        : (remainder * 100 + (sign - 'A' + 10)) % 97;
}

/* `at` is two capitals and two digits. Its check digits are right when the rest, and then those
 * four, leave 1 when divided by 97. */
static bool is_iban(const char *at)
{
    int remainder = 0;
    size_t count = 4;
    for (const char *next = at + 4; count < IBAN_MAX; next++) {
        next += *next == ' ' && count % 4 == 0;
        if (!isdigit((unsigned char)*next) && !isupper((unsigned char)*next))
            return false;
        remainder = add_to_remainder(remainder, *next);
        int whole = remainder;
        for (size_t i = 0; i < 4; i++)
            whole = add_to_remainder(whole, at[i]);
        if (++count >= IBAN_MIN && whole == 1 && !is_word_byte(next[1]))
            return true;
    }
    return false;
}

/* The United Kingdom's national insurance number: AB 12 34 56 C. `at` is two capitals. */
static bool is_insurance_number(const char *at)
{
    const char *next = at + 2;
    for (int pair = 0; pair < 3; pair++) {
        next += *next == ' ';
        if (strspn(next, DIGITS) < 2)
            return false;
        next += 2;
    }
    next += *next == ' ';
    return *next >= 'A' && *next <= 'D' && !is_word_byte(next[1]);
}

static unsigned kind_of_code(const char *text, const char *at)
{
    if ((at > text && is_word_byte(at[-1])) || !isupper((unsigned char)at[1]))
        return 0;
    if (strspn(at + 2, DIGITS) >= 2 && is_iban(at))
        return PERSONAL_CARD;
    return is_insurance_number(at) ? PERSONAL_IDENTITY : 0;
}

unsigned personal_in(const char *text, unsigned named)
{
    unsigned found = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '@') {
            found |= at > text && (is_email(at) || named == PERSONAL_EMAIL) ? PERSONAL_EMAIL : 0;
        } else if (isupper((unsigned char)*at)) {
            found |= kind_of_code(text, at);
        } else if (strchr(DIGITS "+(", *at) && !(at > text && isdigit((unsigned char)at[-1]))) {
            number read = read_number(at);
            found |= kind_of_number(text, at, &read, named);
            /* What is left of a date must not be read as a number of its own. */
            at += text_starts_with(read.layout, "9999-99-99") ? strlen("9999-99-9") : 0;
        }
    }
    return found;
}

bool personal_is_bare_number(const char *text)
{
    return !text[strspn(text, DIGITS)];
}
