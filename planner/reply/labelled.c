#include "planner/reply/labelled.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/reply/find_query.h"
#include "planner/reply/reply.h"
#include "proto/dialect.h"
#include "proto/plan.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

#define FENCE "```"

/* Only a fence that starts a line counts, since backticks also quote MySQL's names. */
typedef struct {
    text_list words; /* after the opening backticks */
    char *code;
} fenced;

static void fenced_release(fenced *self)
{
    text_list_release(&self->words);
    free(self->code);
    *self = (fenced){0};
}

#define AUTO_FENCED __attribute__((cleanup(fenced_release)))

static const char *next_fence_line(const char *line)
{
    for (; *line; line += strcspn(line, "\n"), line += *line != '\0')
        if (text_starts_with(line + strspn(line, " \t"), FENCE))
            return line;
    return line;
}

/* Replaces *out with the next block, and moves past it. */
static bool take_fenced(const char **at, fenced *out)
{
    static const char separators[] = " \t\r:={}\"'";
    fenced_release(out);
    const char *word = next_fence_line(*at);
    if (!*word)
        return false;
    word += strspn(word, " \t`");
    while (*(word += strspn(word, separators)) && *word != '\n') {
        size_t size = strcspn(word, " \t\r:={}\"'\n");
        *LIST_ADD(&out->words) = text_copy_size(word, size);
        word += size;
    }
    const char *start = word + (*word == '\n');
    const char *end = next_fence_line(start);
    *at = end + strcspn(end, "\n");
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    out->code = text_copy_size(start, (size_t)(end - start));
    return true;
}

static bool holds_query(const fenced *self)
{
    for (size_t i = 0; self->words.count > 0 && i < dialect_count(); i++)
        if (strcasecmp(self->words.items[0], dialect_at(i)->fence) == 0 ||
            text_in(self->words.items[0], dialect_at(i)->other_fences))
            return true;
    return false;
}

char *labelled_frame_name(const char *source)
{
    char *name = text_format("%s%s_df", isdigit((unsigned char)*source) ? "_" : "", source);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !(*at & 0x80))
            *at = '_';
    return name;
}

bool labelled_applies(const char *text)
{
    AUTO_FENCED fenced block = {0};
    bool has_query = false;
    for (const char *at = text; !has_query && take_fenced(&at, &block);)
        has_query = holds_query(&block);
    return has_query && !strstr(text, "\"blocks\"");
}

/* Of ```sql crm, ```sql db=crm or ```sql crm as recent. NULL when there is none. */
static const char *source_of(const fenced *block, const text_list *sources)
{
    const text_list *words = &block->words;
    for (size_t i = 1; i < words->count && !text_equal(words->items[i], "as"); i++)
        if (text_list_has(sources, words->items[i]))
            return words->items[i];
    return words->count > 1 && !text_equal(words->items[1], "as") ? words->items[1] : NULL;
}

static char *variable_of(const fenced *block, const char *source)
{
    const text_list *words = &block->words;
    if (words->count > 2 && text_equal(words->items[words->count - 2], "as"))
        return text_copy(words->items[words->count - 1]);
    return source ? labelled_frame_name(source) : text_copy("df");
}

static bool has_text(const json_t *texts, const char *text)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (text_equal(json_string_value(json_array_get(texts, i)), text))
            return true;
    return false;
}

/* Two queries with one name could be a draft and its correction, or two parts of the answer. */
static bool add_query(json_t *blocks, json_t *frames, const fenced *block, const char *source,
                      failure *why)
{
    AUTO_FREE char *variable = variable_of(block, source);
    if (has_text(frames, variable))
        return fail(why, KIND_INVALID_PLAN,
                    "Give one query for each database, with the database's name after its opening "
                    "fence.");
    json_array_append_new(frames, json_text(variable, strlen(variable)));
    AUTO_FREE char *id = text_format("q%zu", json_array_size(frames));
    json_t *query = json_pack("{ssss}", "type", "sql", "id", id);
    if (source)
        field_set_text(query, "db", source);
    field_set_text(query, "sql", block->code);
    field_set_text(query, "output_var", variable);
    json_array_append_new(blocks, query);
    return true;
}

/* Python that leaves out a query's rows answers another question, or has made them up. */
static bool add_python(json_t *blocks, json_t *frames, const char *text, failure *why)
{
    AUTO_FREE char *code = find_python(text);
    if (!code)
        return json_array_size(frames) == 1 ||
               fail(why, KIND_INVALID_PLAN,
                    "After several queries, give Python that joins their rows and assigns result.");
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const char *frame = json_string_value(json_array_get(frames, i));
        if (!strstr(code, frame))
            return fail(why, KIND_INVALID_PLAN,
                        "The Python must use each query's rows, which are already in %s, and "
                        "neither load nor make up data.",
                        frame);
    }
    if (reply_has_mute_python(text))
        return fail(why, KIND_INVALID_PLAN, "The Python must assign its answer to result.");
    json_t *outputs = reply_assigns_result(code) ? json_pack("[s]", "result") : json_array();
    json_array_append_new(blocks, json_pack("{ss ss sO so so}", "type", "sandbox", "id", "a1",
                                            "inputs", frames, "outputs", outputs, "code",
                                            json_text(code, strlen(code))));
    return true;
}

bool labelled_read_plan(const char *text, const text_list *sources, json_t **plan, failure *why)
{
    json_auto_t *blocks = json_array();
    json_auto_t *frames = json_array();
    AUTO_FENCED fenced block = {0};
    for (const char *at = text;
         json_array_size(blocks) <= PLAN_BLOCKS_MAX && take_fenced(&at, &block);)
        if (holds_query(&block) &&
            !add_query(blocks, frames, &block, source_of(&block, sources), why))
            return false;
    json_auto_t *made = json_pack("{ss sO}", "version", "1", "blocks", blocks);
    if (!add_python(blocks, frames, text, why) || !plan_check(made, why))
        return false;
    *plan = json_incref(made);
    return true;
}
