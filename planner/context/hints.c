#include "planner/context/hints.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/stems.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"

enum { HINT_MAX_BYTES = 4000, TRIGGER_GAP = 2 };

/* A note is on its table for certain. One that it only names may be a table to avoid. */
static const float OWN_TABLE_WEIGHT = 1;
static const float NAMED_TABLE_WEIGHT = 0.3F;

static bool is_triggered(const note_hint *hint, const char *question_stems)
{
    for (size_t i = 0; i < hint->triggers.count; i++) {
        AUTO_FREE char *words = words_fold(hint->triggers.items[i]);
        AUTO_FREE char *phrase = stems_of_phrase(words);
        fiber_breathe();
        if (stems_hold(question_stems, phrase, TRIGGER_GAP))
            return true;
    }
    return false;
}

/* The table may since have been dropped, or denied to the model. */
static bool is_about_missing_table(const schema *database, const char *table)
{
    return table && table[0] && !schema_find_table(database, table);
}

static void append_hint(buffer *out, const note_hint *hint)
{
    const char *table = or_empty(hint->table);
    AUTO_FREE char *line = text_format("%s%s%s", table, table[0] ? ": " : "", or_empty(hint->text));
    buffer_append_text(out, "- ");
    excerpt_append_line(out, line, HINT_MAX_BYTES);
    buffer_append_char(out, '\n');
}

static void append_term(buffer *out, const schema *database, const note_term *term)
{
    AUTO_BUFFER buffer line = {0};
    buffer_append_text(&line, or_empty(term->term));
    for (size_t i = 0; i < term->synonyms.count; i++)
        buffer_printf(&line, "%s%s", i > 0 ? ", " : " (also ", term->synonyms.items[i]);
    buffer_printf(&line, "%s: %s", term->synonyms.count > 0 ? ")" : "", or_empty(term->meaning));
    buffer_append_text(out, "- ");
    excerpt_append_line(out, line.data, HINT_MAX_BYTES);

    const schema_table *table = schema_find_table(database, term->table);
    if (table)
        buffer_printf(out, " [on %s%s", table->entry->sql_name, term->sql ? ": " : "");
    if (table && term->sql)
        excerpt_append_line(out, term->sql, HINT_MAX_BYTES);
    buffer_append_text(out, table ? "]\n" : "\n");
}

static void search_by_note(table_search *search, const schema *database, const char *table,
                           const char *text)
{
    search_point_to(search, database, schema_find_table(database, table), OWN_TABLE_WEIGHT);
    search_point_to_names(search, database, or_empty(text), NAMED_TABLE_WEIGHT);
    excerpt_append(&search->defined, or_empty(text), HINT_MAX_BYTES);
    buffer_append_char(&search->defined, '\n');
}

void hints_append(buffer *out, table_search *search, text_list *definitions, const schema *database,
                  const char *question)
{
    found_terms found = glossary_find(database->terms, question, database->words);
    /* A hint on MRR holds for a term that is defined by MRR. */
    AUTO_BUFFER buffer asked = {0};
    buffer_append_text(&asked, question);
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].is_sure)
            buffer_printf(&asked, "\n%s", or_empty(found.items[i].term->term));
    const source_notes *notes = &database->notes;
    AUTO_FREE char *words = words_fold(notes->hints.count > 0 ? buffer_text(&asked) : "");
    AUTO_FREE char *stems = stems_of(words);

    for (size_t i = 0; i < notes->hints.count; i++) {
        const note_hint *hint = &notes->hints.items[i];
        if (is_about_missing_table(database, hint->table))
            continue;
        bool is_called_for = is_triggered(hint, stems);
        if (is_called_for)
            search_by_note(search, database, hint->table, hint->text);
        if (is_called_for || (!or_empty(hint->table)[0] && hint->triggers.count == 0))
            append_hint(out, hint);
    }
    for (size_t i = 0; i < found.count; i++) {
        const note_term *term = found.items[i].term;
        if (is_about_missing_table(database, term->table))
            continue;
        append_term(out, database, term);
        AUTO_FREE char *text = text_format("%s\n%s\n%s", or_empty(term->term),
                                           or_empty(term->meaning), or_empty(term->sql));
        search_by_note(search, database, term->table, text);
        if (found.items[i].is_sure && term->term)
            text_list_add(definitions, term->term);
    }
}

void hints_append_glossary(buffer *out, const schema *database, size_t max_bytes)
{
    size_t start = out->size;
    for (size_t i = 0; i < database->notes.glossary.count; i++) {
        const note_term *term = &database->notes.glossary.items[i];
        if (!is_about_missing_table(database, term->table))
            append_term(out, database, term);
        if (out->size - start > max_bytes) {
            buffer_truncate(out, start);
            return;
        }
    }
}
