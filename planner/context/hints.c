#include "planner/context/hints.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"

enum { HINT_MAX_BYTES = 4000 };

static bool mentions(const char *question_words, const char *phrase)
{
    AUTO_FREE char *words = words_fold(phrase ? phrase : "");
    fiber_breathe();
    return words_contain(question_words, words);
}

static bool is_triggered(const json_t *hint, const char *question_words)
{
    const json_t *triggers = field(hint, "triggers");
    for (size_t i = 0; i < json_array_size(triggers); i++)
        if (mentions(question_words, json_string_value(json_array_get(triggers, i))))
            return true;
    return false;
}

static void append_line(buffer *out, const char *subject, const char *text)
{
    AUTO_FREE char *line = text_format("%s%s%s", subject, subject[0] ? ": " : "", text);
    buffer_append_text(out, "- ");
    excerpt_append_line(out, line, HINT_MAX_BYTES);
    buffer_append_char(out, '\n');
}

void hints_append(buffer *out, buffer *search, const schema *database, const char *question)
{
    AUTO_FREE char *words = words_fold(question);
    const json_t *hints = field(database->notes, "hints");
    for (size_t i = 0; i < json_array_size(hints); i++) {
        const json_t *hint = json_array_get(hints, i);
        const char *table = field_text_or(hint, "table", "");
        const char *text = field_text_or(hint, "text", "");
        /* The table may since have been dropped, or denied to the model. */
        if (table[0] && !schema_find_table(database, table))
            continue;
        if (is_triggered(hint, words)) {
            append_line(out, table, text);
            append_line(search, table, text);
        } else if (!table[0] && json_array_size(field(hint, "triggers")) == 0) {
            append_line(out, table, text);
        }
    }
    const json_t *glossary = field(database->notes, "glossary");
    for (size_t i = 0; i < json_array_size(glossary); i++) {
        const json_t *entry = json_array_get(glossary, i);
        const char *term = field_text_or(entry, "term", "");
        if (!mentions(words, term))
            continue;
        append_line(out, term, field_text_or(entry, "meaning", ""));
        append_line(search, term, field_text_or(entry, "meaning", ""));
    }
}
