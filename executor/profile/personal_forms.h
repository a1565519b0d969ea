/* Recognises e-mail addresses and phone, card and identity numbers in text. */
#pragma once
#include <stdbool.h>

/* Each is a bit of a set. */
typedef enum {
    PERSONAL_EMAIL = 1,
    PERSONAL_PHONE = 2,
    PERSONAL_CARD = 4, /* or a bank account */
    PERSONAL_IDENTITY = 8,
} personal_kind;

/* What a column's or a JSON key's name says that it holds; 0 for none. */
unsigned personal_by_name(const char *name);
/* The kinds found anywhere in the text: by their form, or as a number after a word such as `phone`.
 * `named` is personal_by_name of where the text is stored. */
unsigned personal_in(const char *text, unsigned named);
/* Whether it is nothing but digits, as a tenth of all long ids would pass for a card's number. */
bool personal_is_bare_number(const char *text);
