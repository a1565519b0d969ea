/* The records behind spending.h. */
#pragma once
#include "broker/accounts/spending.h"
#include "broker/accounts/state.h"

#define EVERY_USER "*"
enum { MODEL_NAME_MAX_BYTES = 128 };

/* Stored under a model's name or a pattern. Each is for a million tokens. */
typedef struct {
    double input;
    double output;
} price;

/* Stored under TENANT:USER. Below 0 where none is set. */
typedef struct {
    int64_t tokens;
    double cost;
} cap;

typedef struct {
    char *model;
    model_tokens used;
    double cost;
    int64_t unpriced_input; /* these two were spent while the model had no price */
    int64_t unpriced_output;
} model_spending;

/* Stored under TENANT:YYYY-MM:USER. */
typedef struct {
    outlay reserved; /* for calls under way, and for those whose task never reported */
    LIST_OF(model_spending) models;
} spending;

extern const shape price_shape, cap_shape, spending_shape;

/* prices.c. Borrowed, or NULL. */
const price *price_find(const accounts *self, const char *model);
/* Gives a cost to the tokens that have none, if their model has a price now. */
void spending_put_price(const accounts *self, model_spending *counted);

/* caps.c: each of the user's own, or else that of every user. */
cap cap_of(const accounts *self, spender who);
/* Sets `tokens` and `cost`, to null where there is no cap. */
void cap_describe(const cap *shown, json_t *view);
