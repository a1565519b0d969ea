#include "broker/accounts/spending_state.h"

static const shape_field price_fields[] = {
    {"input", AS_NUMBER(price, input), .required = true, .max = 1e9},
    {"output", AS_NUMBER(price, output), .required = true, .max = 1e9},
};
const shape price_shape = {SHAPE_OF(price, price_fields)};

static const shape_field cap_fields[] = {
    {"tokens", AS_INTEGER(cap, tokens), .fallback = -1},
    {"cost", AS_NUMBER(cap, cost), .fallback = -1, .max = 1e12},
};
const shape cap_shape = {SHAPE_OF(cap, cap_fields)};

static const shape_field model_fields[] = {
    {"model", AS_TEXT(model_spending, model)},
    {"calls", AS_INTEGER(model_spending, used.calls)},
    {"input", AS_INTEGER(model_spending, used.input_tokens)},
    {"output", AS_INTEGER(model_spending, used.output_tokens)},
    {"cost", AS_NUMBER(model_spending, cost)},
    {"unpriced_input", AS_INTEGER(model_spending, unpriced_input)},
    {"unpriced_output", AS_INTEGER(model_spending, unpriced_output)},
};
static const shape model_shape = {SHAPE_OF(model_spending, model_fields)};

static const shape_field spending_fields[] = {
    {"reserved_tokens", AS_INTEGER(spending, reserved.tokens)},
    {"reserved_cost", AS_NUMBER(spending, reserved.cost)},
    {"models", AS_STRUCTS(spending, models, model_shape)},
};
const shape spending_shape = {SHAPE_OF(spending, spending_fields)};
