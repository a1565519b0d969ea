#include "planner/context/context.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/examples.h"
#include "planner/context/facts.h"
#include "planner/context/hints.h"
#include "planner/context/remarks.h"
#include "planner/context/selection.h"
#include "planner/context/stems.h"
#include "planner/context/today.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/models.h"
#include <strings.h>
#include <sys/param.h>

enum {
    MORE_VALUES_TABLES = 2,
    OUTLINE_TABLES = 6,
    VALUE_LINES_MAX = 10,
    VALUE_MAX_BYTES = 200,
    SEARCH_MAX_BYTES = 8000,
    EMBEDDED_QUESTION_MAX_BYTES = 1000,
    /* A prompt's own words, with the headings of its parts. */
    RICH_WORDING_BYTES = 3000,
    SHORT_WORDING_BYTES = 1200,
    /* Kept for a question's own notes and values, beside a whole schema. */
    QUESTION_PARTS_BYTES = 1500,
    /* Among more tables than this a small model loses its way, so they must be small to be shown.
     */
    SHORT_WHOLE_TABLES_MAX = 16,
    /* A glossary is shown whole if it takes at most one in so many of the budget's bytes. */
    RICH_GLOSSARY_PARTS = 3,
    SHORT_GLOSSARY_PARTS = 8,
    /* For the names of the other tables, where there is no budget to go by. */
    OTHER_TABLES_BYTES = 12000,
};

/* What points to a table counts for this much, where the best match by words has 1. */
static const float WANTED_WEIGHT = 3;
static const float EXAMPLE_WEIGHT = 0.5F;
static const float PHRASE_VALUE_WEIGHT = 0.7F;
static const float WORD_VALUE_WEIGHT = 0.4F;

static const struct {
    size_t top;
    size_t most; /* unless a budget is being filled */
    size_t columns_max;
} breadths[] = {
    [BREADTH_USUAL] = {5, 12, 120},
    [BREADTH_WIDE] = {10, 24, 240},
    [BREADTH_NARROW] = {4, 6, 20},
    [BREADTH_SURVEY] = {4, 4, 120},
};

typedef struct {
    job *asker;
    schema *database;
    const context_request *request;
    size_t budget; /* in bytes; 0 when only the number of tables is limited */
    bool is_whole;
    card_format format;
    table_search search;
    lazy_vector meaning;
    value_matches matches;
    ranking ranked;
    selection picked;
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

static bool is_short(const assembly *self)
{
    return self->format.form == CARD_COMPACT;
}

static size_t wording_bytes(const assembly *self)
{
    return is_short(self) ? SHORT_WORDING_BYTES : RICH_WORDING_BYTES;
}

/* For what is the same in every prompt: a whole schema and a whole glossary. It does not depend on
 * the question, so that a server can keep its work on them. */
static size_t lasting_room(const assembly *self)
{
    return self->budget - MIN(wording_bytes(self) + QUESTION_PARTS_BYTES, self->budget / 3);
}

static size_t whole_schema_bytes(const assembly *self)
{
    return json_string_length(cards_of_whole_schema(self->database, self->format));
}

static bool fits_whole(const assembly *self)
{
    retrieval_option policy = self->request->options->retrieval;
    if (policy != OPTION_AUTO)
        return policy == OPTION_NEVER;
    bool is_crowded = is_short(self) && self->database->table_count > SHORT_WHOLE_TABLES_MAX;
    return self->budget > 0 &&
           whole_schema_bytes(self) < (is_crowded ? self->budget / 3 : lasting_room(self));
}

static void set_text(const assembly *self, const char *name, const buffer *text)
{
    field_set_text(self->built.values, name, buffer_text(text));
}

static void add_notes(assembly *self)
{
    const context_request *request = self->request;
    if (!request->options->hints)
        return;
    AUTO_FREE char *asked =
        text_format("%s\n%s", self->asker->input.question, request->earlier_questions);
    AUTO_BUFFER buffer hints = {0};
    hints_append(&hints, &self->search, &self->built.definitions, self->database, asked);
    set_text(self, "hints", &hints);

    size_t room = self->budget / (is_short(self) ? SHORT_GLOSSARY_PARTS : RICH_GLOSSARY_PARTS);
    if (self->is_whole) {
        size_t left = lasting_room(self) - MIN(whole_schema_bytes(self), lasting_room(self));
        room = is_short(self) ? MIN(room, left) : left;
    }
    AUTO_BUFFER buffer whole = {0};
    hints_append_glossary(&whole, self->database, room);
    set_text(self, "glossary", &whole);
}

/* A small model copies names from another database's examples. So the likeliest tables are named
 * again after them, and the compact style and a repair of a wrong name do without them. */
static size_t add_examples(assembly *self)
{
    const context_request *request = self->request;
    bool borrows = request->breadth != BREADTH_WIDE && !is_short(self);
    AUTO_BUFFER buffer text = {0};
    AUTO_BUFFER buffer queries = {0};
    size_t most = request->breadth == BREADTH_NARROW ? 0 : (size_t)request->options->examples;
    example_count count =
        examples_append(&text, &queries, self->asker, borrows, &self->meaning, most);
    search_point_to_names(&self->search, self->database, buffer_text(&queries), EXAMPLE_WEIGHT);
    set_text(self, "examples", &text);
    field_set_flag(self->built.values, "borrowed", count.borrowed > 0);
    return count.own + count.borrowed;
}

/* Two values in different columns of one table are seldom there by chance. */
static float weight_of_value(const value_matches *matches, size_t place)
{
    const value_match *match = &matches->items[place];
    if (match->is_partial)
        return WORD_VALUE_WEIGHT;
    for (size_t i = 0; i < place; i++) {
        const value_match *other = &matches->items[i];
        if (other->table == match->table && other->column != match->column &&
            strcasecmp(other->value, match->value) != 0)
            return PHRASE_VALUE_WEIGHT;
    }
    return strchr(match->value, ' ') ? PHRASE_VALUE_WEIGHT : WORD_VALUE_WEIGHT;
}

/* A whole schema is ranked too, by words alone, to know which tables deserve more facts. */
static void rank(assembly *self)
{
    const context_request *request = self->request;
    const schema *database = self->database;
    if (request->options->values)
        value_index_match(database->values, self->asker->input.question, &self->matches);
    for (size_t i = 0; i < self->matches.count; i++)
        search_point_to(&self->search, database, &database->tables[self->matches.items[i].table],
                        weight_of_value(&self->matches, i));
    for (size_t i = 0; request->wanted_tables && i < request->wanted_tables->count; i++)
        search_point_to(&self->search, database,
                        schema_find_table(database, request->wanted_tables->items[i]),
                        WANTED_WEIGHT);
    self->search.meaning = self->is_whole ? NULL : &self->meaning;
    self->ranked = rank_tables(self->asker, database, &self->search, breadths[request->breadth].top,
                               request->options);
}

static bool is_shown(const assembly *self, size_t table)
{
    return self->is_whole || table_list_has(&self->picked.tables, table);
}

static void add_matched_values(const assembly *self)
{
    const dialect *language = self->database->dialect;
    AUTO_BUFFER buffer lines = {0};
    for (size_t i = 0, shown = 0; i < self->matches.count && shown < VALUE_LINES_MAX; i++) {
        const value_match *match = &self->matches.items[i];
        if (!is_shown(self, match->table))
            continue;
        buffer_printf(&lines, "%s.", self->database->tables[match->table].entry->sql_name);
        if (match->path)
            append_path_expression(&lines, language, match->column, match->path);
        else
            buffer_append_text(&lines, match->column->sql_name);
        buffer_append_text(&lines, ": ");
        excerpt_append_literal(&lines, match->value, language->quote, VALUE_MAX_BYTES);
        buffer_append_char(&lines, '\n');
        shown++;
    }
    set_text(self, "values", &lines);
}

static void add_more_values(const assembly *self)
{
    AUTO_BUFFER buffer lines = {0};
    bool has_room = self->format.samples && !(is_short(self) && self->is_whole);
    for (size_t i = 0; has_room && i < self->ranked.matched && i < MORE_VALUES_TABLES; i++)
        if (is_shown(self, self->ranked.tables[i]))
            card_append_more_values(&lines, self->database,
                                    &self->database->tables[self->ranked.tables[i]]);
    set_text(self, "more_values", &lines);
}

static void add_outline(const assembly *self)
{
    if (!field_flag(self->built.values, "borrowed") && self->request->breadth != BREADTH_WIDE)
        return;
    const ranking *ranked = &self->ranked;
    size_t count = ranked->matched > 0 ? ranked->related : self->database->table_count;
    AUTO_BUFFER buffer lines = {0};
    for (size_t i = 0; i < count && i < OUTLINE_TABLES; i++)
        if (is_shown(self, ranked->tables[i]))
            card_append_outline(&lines, &self->database->tables[ranked->tables[i]]);
    set_text(self, "outline", &lines);
}

static const char *zone_of(const assembly *self)
{
    const char *zone = self->asker->input.source->options.timezone;
    return zone ? zone : self->database->catalog.timezone;
}

static void add_facts(const assembly *self, const table_list *shown)
{
    table_list likely = {0};
    for (size_t i = 0; i < self->ranked.related && likely.count < breadths[BREADTH_USUAL].most; i++)
        if (self->ranked.is_likely[self->ranked.tables[i]] &&
            is_shown(self, self->ranked.tables[i]))
            *LIST_ADD(&likely) = self->ranked.tables[i];
    /* With one table there is no doubt which is meant, whatever the words. */
    if (likely.count == 0 && self->database->table_count == 1)
        *LIST_ADD(&likely) = 0;
    fact_request request = {
        .database = self->database,
        .format = &self->format,
        .question = buffer_text(&self->search.asked),
        .zone = zone_of(self),
        .values = &self->matches,
        .likely = &likely,
        .shown = shown,
    };
    AUTO_BUFFER buffer lines = {0};
    facts_append(&lines, &request);
    set_text(self, "facts", &lines);
    free(likely.items);
}

static void add_what_goes_with(const assembly *self, const table_list *shown)
{
    add_matched_values(self);
    add_more_values(self);
    add_outline(self);
    add_facts(self, shown);
}

static void add_whole_schema(assembly *self)
{
    field_set(self->built.values, "schema", cards_of_whole_schema(self->database, self->format));
    for (size_t i = 0; i < self->database->table_count; i++)
        *LIST_ADD(&self->built.tables) = i;
    add_what_goes_with(self, &self->built.tables);
}

/* What the rest of the prompt leaves of the budget. The tables always get a third. */
static size_t room_for_tables(const assembly *self)
{
    size_t taken = wording_bytes(self) + self->search.asked.size;
    const char *name = NULL;
    json_t *text = NULL;
    json_object_foreach (self->built.values, name, text)
        taken += json_string_length(text);
    return MAX(self->budget - MIN(taken, self->budget), self->budget / 3);
}

/* A rich prompt's model reads fast and passes over what it does not need, so its budget is filled.
 * A short prompt's pays for every line, in time and in mistakes. For it the budget is a ceiling,
 * and a table is shown only if a query is likely to read it. */
static selection_limits limits_of(const assembly *self, bool lists_others)
{
    const context_request *request = self->request;
    selection_limits limits = {TAKES_RELATED, breadths[request->breadth].most, SIZE_MAX};
    if (self->budget == 0 || request->options->retrieval != OPTION_AUTO)
        return limits;
    limits.max_bytes = room_for_tables(self) / (lists_others ? 2 : 1);
    if (request->breadth == BREADTH_SURVEY || (is_short(self) && lists_others))
        limits.most = breadths[BREADTH_SURVEY].most;
    else if (is_short(self) && request->breadth == BREADTH_WIDE)
        limits.most = breadths[BREADTH_USUAL].most;
    else if (is_short(self))
        limits.rule = TAKES_LIKELY;
    else if (request->options->key_hop)
        limits = (selection_limits){TAKES_ALL, SIZE_MAX, limits.max_bytes};
    return limits;
}

static void add_other_tables(assembly *self, bool is_bounded)
{
    size_t room = room_for_tables(self);
    size_t left = is_bounded ? room - MIN(self->picked.cards.size, room / 2) : OTHER_TABLES_BYTES;
    AUTO_BUFFER buffer lines = {0};
    selection_append_others(&lines, &self->built.outlined, &self->picked, self->database,
                            &self->ranked, left);
    set_text(self, "other_tables", &lines);
}

static void add_picked_tables(assembly *self)
{
    context_breadth breadth = self->request->breadth;
    selection *picked = &self->picked;
    bool lists_others =
        breadth == BREADTH_SURVEY || (self->ranked.matched == 0 && breadth != BREADTH_NARROW);
    selection_limits limits = limits_of(self, lists_others);
    bool is_bounded = limits.max_bytes != SIZE_MAX;
    selection_fill(picked, self->database, &self->ranked, &self->format, limits);
    do
        add_what_goes_with(self, &picked->tables);
    while (is_bounded && selection_shrink(picked, room_for_tables(self)));
    field_set_flag(self->built.values, "second_look", breadth == BREADTH_SURVEY);
    if (lists_others)
        add_other_tables(self, is_bounded);
    set_text(self, "schema", &picked->cards);
    for (size_t i = 0; i < picked->tables.count; i++)
        *LIST_ADD(&self->built.tables) = picked->tables.items[i];
    self->built.is_guess =
        self->ranked.matched == 0 && picked->tables.count < self->database->table_count;
}

static char *stems_of_search(const table_search *search)
{
    AUTO_FREE char *text =
        text_format("%s\n%s", buffer_text(&search->asked), buffer_text(&search->defined));
    AUTO_FREE char *words = words_split_names(text);
    return stems_of(words);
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
        .budget = request->breadth == BREADTH_NARROW
                      ? 0
                      : bytes_in_tokens(models_schema_tokens()) / MAX(request->shares, 1),
        .format = format_of(request),
        .meaning.text = request->options->embeddings ? embedded.data : NULL,
        .built.values = json_object(),
    };
    self.is_whole = fits_whole(&self);
    excerpt_append(&self.search.asked, asker->input.question, SEARCH_MAX_BYTES);
    buffer_append_char(&self.search.asked, '\n');
    excerpt_append(&self.search.asked, request->clues, SEARCH_MAX_BYTES);
    add_notes(&self);
    size_t examples = add_examples(&self);
    rank(&self);

    AUTO_FREE char *stems = stems_of_search(&self.search);
    self.format.question = stems;
    self.format.notes = field_text_or(self.built.values, "hints", "");
    self.format.is_for_one_question = !self.is_whole;
    if (self.is_whole)
        add_whole_schema(&self);
    else
        add_picked_tables(&self);
    self.built.cards = field_text(self.built.values, "schema");
    field_set_text(self.built.values, "today", today_in(zone_of(&self)).text);

    json_t *stage = job_add_stage(asker, "context", started_us);
    field_set_flag(stage, "retrieved", !self.is_whole);
    field_set_integer(stage, "examples", (int64_t)examples);
    search_release(&self.search);
    ranking_release(&self.ranked);
    selection_release(&self.picked);
    bytes_release(&self.meaning.vector);
    return self.built;
}

void context_release(prompt_context *self)
{
    json_decref(self->values);
    free(self->tables.items);
    free(self->outlined.items);
    text_list_release(&self->definitions);
    *self = (prompt_context){0};
}
