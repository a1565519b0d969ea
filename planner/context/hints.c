#include "planner/context/hints.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"

enum { HINT_MAX_BYTES = 4000 };

static bool mentions(const char *question_words, const char *phrase)
{
    AUTO_FREE char *words = words_fold(phrase);
    fiber_breathe();
    return words_contain(question_words, words);
}

static bool is_triggered(const note_hint *hint, const char *question_words)
{
    for (size_t i = 0; i < hint->triggers.count; i++)
        if (mentions(question_words, hint->triggers.items[i]))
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
    const source_notes *notes = &database->notes;
    for (size_t i = 0; i < notes->hints.count; i++) {
        const note_hint *hint = &notes->hints.items[i];
        const char *table = or_empty(hint->table);
        const char *text = or_empty(hint->text);
        /* The table may since have been dropped, or denied to the model. */
        if (table[0] && !schema_find_table(database, table))
            continue;
        if (is_triggered(hint, words)) {
            append_line(out, table, text);
            append_line(search, table, text);
        } else if (!table[0] && hint->triggers.count == 0) {
            append_line(out, table, text);
        }
    }
    for (size_t i = 0; i < notes->glossary.count; i++) {
        const note_term *entry = &notes->glossary.items[i];
        const char *term = or_empty(entry->term);
        if (!mentions(words, term))
            continue;
        append_line(out, term, or_empty(entry->meaning));
        append_line(search, term, or_empty(entry->meaning));
    }
}
