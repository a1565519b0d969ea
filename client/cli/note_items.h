/* Items of a source's notes, from records as a person wrote them. */
#pragma once
#include "common/failure.h"

/* A new item in its stored form, or NULL. A record's names may be in any case. */
typedef json_t *note_item_maker(json_t *record, failure *why);

note_item_maker note_item_hint, note_item_term, note_item_example, note_item_question;
