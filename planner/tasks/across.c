#include "planner/tasks/across.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/prompt.h"
#include "planner/reply/labelled.h"
#include "planner/reply/reply.h"
#include "planner/tasks/tables_used.h"
#include "proto/plan.h"

static source_info *source_at(const job *asker, size_t place)
{
    return place == 0 ? asker->input.source : &asker->input.others.items[place - 1];
}

/* All that builds a context takes the job's source for the one in question. */
static void turn_to(job *asker, source_info *source)
{
    asker->input.source = source;
    asker->language = dialect_or_sql(source->dialect);
}

bool across_borrow(job *asker, schema_set *out)
{
    source_info *own = asker->input.source;
    size_t count = asker->input.others.count > 0 ? asker->input.others.count + 1 : 0;
    for (size_t place = 0; place < count; place++) {
        turn_to(asker, source_at(asker, place));
        schema *borrowed = schema_borrow(asker);
        turn_to(asker, own);
        if (!borrowed)
            return false;
        *LIST_ADD(out) = borrowed;
    }
    return true;
}

void across_give_back(schema_set *self)
{
    for (size_t i = 0; i < self->count; i++)
        schema_give_back(&self->items[i]);
    free(self->items);
    *self = (schema_set){0};
}

static void add_rendered(json_t *values, const char *name, const char *prompt)
{
    AUTO_FREE char *text = prompt_render(prompt, values);
    field_set_text(values, name, text);
}

/* For the job's present source. */
static void append_section(buffer *out, const job *asker, json_t *values)
{
    const char *name = asker->input.source->name;
    AUTO_FREE char *frame = labelled_frame_name(name);
    AUTO_FREE char *hints_prompt = text_format("dialect-%s", asker->language->name);
    field_set_text(values, "database", name);
    field_set_text(values, "frame", frame);
    field_set_text(values, "dialect", asker->language->title);
    field_set_text(values, "fence", asker->language->fence);
    add_rendered(values, "dialect_hints", hints_prompt);
    add_rendered(values, "context", "context");
    AUTO_FREE char *section = prompt_render("across-database", values);
    buffer_printf(out, "%s%s", out->size > 0 ? "\n\n" : "", section);
}

prompt_context across_context(job *asker, const schema_set *all, const context_request *request)
{
    source_info *own = asker->input.source;
    context_request part = *request;
    part.shares = all->count;
    prompt_context whole = {.values = json_object()};
    AUTO_BUFFER buffer sections = {0};
    for (size_t place = 0; place < all->count; place++) {
        turn_to(asker, source_at(asker, place));
        prompt_context one = context_build(asker, all->items[place], &part);
        append_section(&sections, asker, one.values);
        turn_to(asker, own);
        for (size_t i = 0; i < one.definitions.count; i++)
            text_list_add(&whole.definitions, one.definitions.items[i]);
        whole.omits_others |= one.tables.count < all->items[place]->table_count;
        if (place == 0) {
            field_set(whole.values, "today", field(one.values, "today"));
            whole.tables = one.tables;
            one.tables = (table_list){0};
        }
        context_release(&one);
    }
    field_set_text(whole.values, "databases", buffer_text(&sections));
    whole.cards = field_text(whole.values, "databases");
    return whole;
}

static text_list tables_of(const json_t *block, const schema *database)
{
    text_list names = {0};
    tables_used_add(&names, field_text(block, "sql"), &database->catalog);
    return names;
}

/* For a query whose source the model did not name: the one that has the most of its tables. Where
 * two have equally many, the answer could come from the wrong one. */
static bool place_query(job *asker, const schema_set *all, json_t *block)
{
    size_t best = 0;
    size_t most = 0;
    bool is_tied = false;
    for (size_t place = 0; place < all->count; place++) {
        AUTO_TEXTS text_list names = tables_of(block, all->items[place]);
        if (names.count < most)
            continue;
        is_tied = names.count == most && most > 0;
        best = names.count > most ? place : best;
        most = names.count;
    }
    field_set_text(block, "db", source_at(asker, best)->name);
    return !is_tied || fail(&asker->why, KIND_INVALID_PLAN,
                            "More than one database has the tables of a query, so its block must "
                            "name the database.");
}

static void add_tables_used(const job *asker, const schema_set *all, const json_t *block,
                            text_list *used)
{
    for (size_t place = 0; place < all->count; place++) {
        const char *source = source_at(asker, place)->name;
        if (!text_equal(source, field_text(block, "db")))
            continue;
        AUTO_TEXTS text_list names = tables_of(block, all->items[place]);
        for (size_t i = 0; i < names.count; i++) {
            AUTO_FREE char *name = text_format("%s.%s", source, names.items[i]);
            if (!text_list_has(used, name))
                text_list_add(used, name);
        }
    }
}

static bool read_reply(job *asker, const char *reply, step_result *planned)
{
    AUTO_TEXTS text_list names = {0};
    for (size_t place = 0; place <= asker->input.others.count; place++)
        text_list_add(&names, source_at(asker, place)->name);
    const char *text = reply_after_reasoning(reply);
    return labelled_applies(text) ? labelled_read_plan(text, &names, &planned->plan, &asker->why)
                                  : reply_read_plan(reply, asker->language, planned, &asker->why);
}

bool across_read_plan(job *asker, const schema_set *all, const char *reply, step_result *planned)
{
    if (!read_reply(asker, reply, planned))
        return false;
    text_list_release(&planned->tables_used);
    for (size_t i = 0; i < plan_block_count(planned->plan); i++) {
        json_t *block = plan_block(planned->plan, i);
        if (block_is_query(block) && !field(block, "db") && !place_query(asker, all, block)) {
            json_decref(planned->plan);
            planned->plan = NULL;
            return false;
        }
        add_tables_used(asker, all, block, &planned->tables_used);
    }
    return true;
}
