/* A sentence as words, numbers and punctuation, in English, French or Russian. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TOKEN_NOTHING, /* past either end */
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_COMMA, /* or a semicolon */
    TOKEN_COLON, /* or a dash */
    TOKEN_STOP,
    TOKEN_NAME, /* names.h puts one in place of the words that name rows */
} token_kind;

typedef enum { DATE_NONE, DATE_YEAR, DATE_MONTH, DATE_DAY, DATE_PARTS } date_part;

/* One way to read a written number: 12.5 stands for whatever rounds to it. */
typedef struct {
    double value;
    double tolerance;
} reading;

/* One bit for each of a result's first rows, or columns. */
typedef uint32_t bit_set;

typedef struct {
    token_kind kind;
    char *word;          /* folded; "" for punctuation and names */
    const char *written; /* where it starts in the text */
    bool is_capital;

    reading readings[2]; /* "1,234" is a thousand in English and about one in French */
    bool is_percentage;
    date_part part; /* within a date such as 09.03.2024 */

    bit_set rows;   /* that a name stands for */
    bit_set facets; /* what it tells of them: a column, or a part of a date */
} token;

typedef struct {
    token *items;
    size_t count;
} token_list;

/* The list borrows `text`. */
token_list tokens_read(const char *text);
void tokens_release(token_list *self);
#define AUTO_TOKENS __attribute__((cleanup(tokens_release)))

/* TOKEN_NOTHING for any index out of range, so `index - 1` is safe at 0. */
const token *token_at(const token_list *self, size_t index);
/* Puts one name in place of `count` tokens. */
void tokens_replace(token_list *self, size_t index, size_t count, bit_set rows, bit_set facets);

/* Whether it is one of these folded words, divided by spaces. A final * stands for any ending. */
bool token_is(const token *self, const char *words);
/* Whether two folded words differ at most by a plural or a Russian ending. */
bool words_are_alike(const char *left, const char *right);
bool tokens_have_alike(const token_list *self, const char *word);
/* Whether it is a number that `value` rounds to, whatever the sign. */
bool token_states(const token *self, double value);
/* From 1 to 12 for the name of a month, else 0. */
int token_month(const token *self);

/* Whether a sentence of `text` ends with the byte at `at`. */
bool ends_sentence(const char *text, const char *at);
