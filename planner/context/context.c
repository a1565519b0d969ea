#include "planner/context/context.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/cards.h"
#include "planner/context/examples.h"
#include "planner/context/hints.h"
#include "planner/context/retrieval.h"
#include "planner/context/today.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/models.h"

enum {
    MORE_VALUES_TABLES = 2,
    OUTLINE_TABLES = 6,
    VALUE_LINES_MAX = 10,
    VALUE_MAX_BYTES = 200,
    SEARCH_MAX_BYTES = 8000,
    EMBEDDED_QUESTION_MAX_BYTES = 1000,
};

static const struct {
    size_t top;
    size_t most;
    size_t columns_max;
} breadths[] = {
    [BREADTH_USUAL] = {5, 12, 120},
    [BREADTH_WIDE] = {10, SELECTION_MAX, 240},
    [BREADTH_NARROW] = {4, 6, 20},
};

typedef struct {
    job *asker;
    schema *database;
    const context_request *request;
    buffer search;
    lazy_vector meaning;
    value_matches matches;
    selection picked;
    bool is_whole;
    prompt_context built;
} assembly;

static card_format format_of(const context_request *request)
{
    static const card_form forms[] = {
        [OPTION_CARDS] = CARD_DEFINITION,  [OPTION_MSCHEMA] = CARD_MSCHEMA,
        [OPTION_DIVIDE] = CARD_DEFINITION, [OPTION_BARE] = CARD_BARE,
        [OPTION_COMPACT] = CARD_COMPACT,
    };
    return (card_format){
        .form = forms[request->options->style],
        .samples = request->options->samples && request->breadth != BREADTH_NARROW,
        .hints = request->options->hints,
        .columns_max = breadths[request->breadth].columns_max,
    };
}

static bool fits_whole(schema *database, const context_request *request)
{
    retrieval_option policy = request->options->retrieval;
    if (policy != OPTION_AUTO)
        return policy == OPTION_NEVER;
    if (request->breadth == BREADTH_NARROW || models_schema_tokens() == 0)
        return false;
    const json_t *text = cards_of_whole_schema(database, format_of(request));
    return tokens_in_bytes(json_string_length(text)) < models_schema_tokens();
}

static void add_hints(assembly *self)
{
    const context_request *request = self->request;
    AUTO_FREE char *asked =
        text_format("%s\n%s", self->asker->input.question, request->earlier_questions);
    AUTO_BUFFER buffer hints = {0};
    if (request->options->hints)
        hints_append(&hints, &self->search, self->database, asked);
    field_set_text(self->built.values, "hints", buffer_text(&hints));
}

/* A whole schema is ranked too, by words alone, to know which tables deserve more values. */
static void pick_tables(assembly *self)
{
    const request_options *options = self->request->options;
    if (options->values)
        value_index_match(self->database->values, self->asker->input.question, &self->matches);
    table_search search = {
        .text = buffer_text(&self->search),
        .values = &self->matches,
        .meaning = self->is_whole ? NULL : &self->meaning,
        .top = breadths[self->request->breadth].top,
        .most = breadths[self->request->breadth].most,
    };
    retrieve_tables(self->asker, self->database, &search, options, &self->picked);
}

static bool is_shown(const assembly *self, size_t table)
{
    for (size_t i = 0; i < self->picked.count; i++)
        if (self->picked.tables[i] == table)
            return true;
    return self->is_whole;
}

static void add_whole_schema(assembly *self)
{
    schema *database = self->database;
    field_set(self->built.values, "schema",
              cards_of_whole_schema(database, format_of(self->request)));
    for (size_t i = 0; i < database->table_count; i++)
        *LIST_ADD(&self->built.tables) = i;
}

static void add_picked_tables(assembly *self)
{
    AUTO_FREE char *words = words_split_names(buffer_text(&self->search));
    card_format format = format_of(self->request);
    format.question = words;
    AUTO_BUFFER buffer cards = {0};
    for (size_t i = 0; i < self->picked.count; i++) {
        const schema_table *table = &self->database->tables[self->picked.tables[i]];
        card_append(&cards, self->database, table, &format);
        *LIST_ADD(&self->built.tables) = self->picked.tables[i];
    }
    field_set_text(self->built.values, "schema", buffer_text(&cards));
}

static void add_matched_values(const assembly *self)
{
    AUTO_BUFFER buffer lines = {0};
    for (size_t i = 0, shown = 0; i < self->matches.count && shown < VALUE_LINES_MAX; i++) {
        const value_match *match = &self->matches.items[i];
        if (!is_shown(self, match->table))
            continue;
        buffer_printf(&lines, "%s.%s: ", self->database->tables[match->table].entry->sql_name,
                      match->column->sql_name);
        excerpt_append_literal(&lines, match->value, self->database->dialect->quote,
                               VALUE_MAX_BYTES);
        buffer_append_char(&lines, '\n');
        shown++;
    }
    field_set_text(self->built.values, "values", buffer_text(&lines));
}

static void add_more_values(const assembly *self)
{
    AUTO_BUFFER buffer lines = {0};
    card_format format = format_of(self->request);
    size_t count = format.samples && format.form != CARD_COMPACT ? self->picked.matched : 0;
    for (size_t i = 0; i < count && i < MORE_VALUES_TABLES; i++)
        card_append_more_values(&lines, self->database,
                                &self->database->tables[self->picked.tables[i]]);
    field_set_text(self->built.values, "more_values", buffer_text(&lines));
}

static void add_outline(const assembly *self)
{
    AUTO_BUFFER buffer lines = {0};
    for (size_t i = 0; i < self->picked.count && i < OUTLINE_TABLES; i++)
        card_append_outline(&lines, &self->database->tables[self->picked.tables[i]]);
    field_set_text(self->built.values, "outline", buffer_text(&lines));
}

/* A small model copies names from another database's examples. So the likeliest tables are named
 * again after them, and the compact style and a repair of a wrong name do without them. */
static size_t add_examples(assembly *self)
{
    const context_request *request = self->request;
    bool is_repair = request->breadth == BREADTH_WIDE;
    bool borrows = !is_repair && request->options->style != OPTION_COMPACT;
    AUTO_BUFFER buffer text = {0};
    size_t most = request->breadth == BREADTH_NARROW ? 0 : (size_t)request->options->examples;
    example_count count = examples_append(&text, self->asker, borrows, &self->meaning, most);
    field_set_text(self->built.values, "examples", buffer_text(&text));
    field_set_flag(self->built.values, "borrowed", count.borrowed > 0);
    if (count.borrowed > 0 || is_repair)
        add_outline(self);
    return count.own + count.borrowed;
}

static void add_today(const assembly *self)
{
    const char *zone = self->asker->input.source->options.timezone;
    if (!zone)
        zone = self->database->catalog.timezone;
    field_set_text(self->built.values, "today", today_in(zone).text);
}

prompt_context context_build(job *asker, schema *database, const context_request *request)
{
    int64_t started_us = clock_monotonic_us();
    AUTO_BUFFER buffer embedded = {0};
    excerpt_append(&embedded, asker->input.question, EMBEDDED_QUESTION_MAX_BYTES);
    assembly self = {
        .asker = asker,
        .database = database,
        .request = request,
        .meaning.text = request->options->embeddings ? embedded.data : NULL,
        .is_whole = fits_whole(database, request),
        .built.values = json_object(),
    };
    excerpt_append(&self.search, asker->input.question, SEARCH_MAX_BYTES);
    buffer_append_char(&self.search, '\n');
    add_hints(&self);
    excerpt_append(&self.search, request->clues, SEARCH_MAX_BYTES);
    pick_tables(&self);

    if (self.is_whole)
        add_whole_schema(&self);
    else
        add_picked_tables(&self);
    self.built.cards = field_text(self.built.values, "schema");
    add_matched_values(&self);
    add_more_values(&self);
    size_t examples = add_examples(&self);
    add_today(&self);

    json_t *stage = job_add_stage(asker, "context", started_us);
    field_set_flag(stage, "retrieved", !self.is_whole);
    field_set_integer(stage, "examples", (int64_t)examples);
    buffer_release(&self.search);
    bytes_release(&self.meaning.vector);
    return self.built;
}

void context_release(prompt_context *self)
{
    json_decref(self->values);
    free(self->tables.items);
    *self = (prompt_context){0};
}
