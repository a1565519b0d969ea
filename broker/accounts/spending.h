/* What each user spends on models in a calendar month, in tokens and in money, and their caps. */
#pragma once
#include "broker/accounts/accounts.h"

typedef struct {
    const char *tenant;
    const char *user;
} spender;

typedef struct {
    int64_t tokens;
    double cost;
} outlay;

typedef struct {
    int64_t calls;
    int64_t input_tokens;
    int64_t output_tokens;
} model_tokens;

/* 0 for a model that has no price. */
double price_of(const accounts *self, const char *model, model_tokens used);

/* Whether their caps have room for this beside what is spent and reserved. */
bool spending_allows(const accounts *self, spender who, outlay more, failure *why);
/* A negative amount gives back what was reserved. */
void spending_reserve(accounts *self, spender who, outlay more);
void spending_record(accounts *self, spender who, const char *model, model_tokens used);

accounts_handler on_cost, on_cap_set, on_cap_list, on_cap_remove;
accounts_handler on_price_set, on_price_list, on_price_remove;
