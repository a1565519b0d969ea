/* askq cost, cap and price. */
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/json.h"

/* A cost that lacks some tokens is marked, so that it is not taken for the whole. */
static void spell_cost(json_t *row)
{
    bool is_partial = field_integer(row, "unpriced_tokens", 0) > 0;
    json_t *text = field(row, "cost") ? json_sprintf("%s%.4f", is_partial ? "over " : "",
                                                     field_number(row, "cost", 0))
                                      : json_string("no price");
    json_object_set_new(row, "cost", text);
}

static void print_cost(json_t *report)
{
    size_t index;
    json_t *row;
    json_array_foreach (field(report, "users"), index, row) {
        spell_cost(row);
        field_set(row, "token cap", field(field(row, "cap"), "tokens"));
        field_set(row, "cost cap", field(field(row, "cap"), "cost"));
    }
    json_array_foreach (field(report, "models"), index, row)
        spell_cost(row);
    spell_cost(report);
    say(stdout, STYLE_PLAIN, "Tenant %s in %s: %lld tokens. Cost in %s: %s.\n",
        field_text_or(report, "tenant", ""), field_text_or(report, "month", ""),
        (long long)field_integer(report, "tokens", 0), field_text_or(report, "currency", ""),
        field_text_or(report, "cost", ""));
    if (json_array_size(field(report, "users")) > 0) {
        putchar('\n');
        print_records(field(report, "users"),
                      NAMES("user", "calls", "tokens", "cost", "token cap", "cost cap"));
    }
    if (json_array_size(field(report, "models")) > 0) {
        putchar('\n');
        print_records(field(report, "models"),
                      NAMES("model", "calls", "input_tokens", "output_tokens", "cost"));
    }
    if (field_integer(report, "reserved_tokens", 0) > 0)
        say(stdout, STYLE_DIM,
            "\n%lld more tokens are reserved for calls that have not reported.\n",
            (long long)field_integer(report, "reserved_tokens", 0));
}

bool command_cost(invocation *call)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "cost", invocation_flags(call, NAMES("user", "month")));
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        print_cost(reply->head);
    return reply != NULL;
}

bool command_cap_set(invocation *call)
{
    return invocation_change(call, "cap.set",
                             invocation_fields(call, "name", NAMES("tokens", "cost")),
                             "Set the monthly cap for");
}

bool command_cap_list(invocation *call)
{
    return invocation_list(call, "cap.list", "caps", NAMES("user", "tokens", "cost"));
}

bool command_cap_remove(invocation *call)
{
    return invocation_change(call, "cap.remove", invocation_fields(call, "name", NO_NAMES),
                             "Removed the cap for");
}

bool command_price_set(invocation *call)
{
    json_t *fields = invocation_fields(call, "name", NO_NAMES);
    field_set(fields, "input", field(call->flags, "input_price"));
    field_set(fields, "output", field(call->flags, "output_price"));
    if (field(fields, "input") && field(fields, "output"))
        return invocation_change(call, "price.set", fields, "Set the price of");
    json_decref(fields);
    return fail(&call->why, KIND_USAGE, "give both --input-price and --output-price");
}

bool command_price_list(invocation *call)
{
    return invocation_list(call, "price.list", "prices",
                           NAMES("model", "input", "output", "currency"));
}

bool command_price_remove(invocation *call)
{
    return invocation_change(call, "price.remove", invocation_fields(call, "name", NO_NAMES),
                             "Removed the price of");
}
