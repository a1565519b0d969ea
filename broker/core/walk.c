#include "broker/core/storage.h"

enum { PAGE_MEMBERS = 250 };

static void on_page(broker *self, const continuation *then, findings found);

static void read_page(broker *self, const walk_recipe *recipe, json_t *walk, const char *after)
{
    store_range(self, recipe->channel, OP_RANGE, field_text(walk, "key"), after, PAGE_MEMBERS);
    store_then(self, recipe->channel,
               (continuation){.handler = on_page, .context = json_incref(walk), .recipe = recipe});
}

static void on_page(broker *self, const continuation *then, findings found)
{
    const walk_recipe *recipe = then->recipe;
    json_t *context = field(then->context, "context");
    short_text member = {0};
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < found.count; i++) {
        member =
            short_format("%.*s", (int)bytes_size(found.values[i]), bytes_data(found.values[i]));
        goes_on = recipe->visit(self, member.text, context);
    }
    if (goes_on && found.count == PAGE_MEMBERS)
        read_page(self, recipe, then->context, member.text);
    else
        recipe->finish(self, context);
}

void walk_index(broker *self, const char *key, const walk_recipe *recipe, json_t *context)
{
    json_auto_t *walk = json_pack("{ssso?}", "key", key, "context", context);
    read_page(self, recipe, walk, NULL);
}
