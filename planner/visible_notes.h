/* Notes outlive the lists that they were written under, and must not tell a model what is now
 * hidden. */
#pragma once
#include "proto/notes.h"
#include "proto/source.h"

/* Takes out of the struct each example, term and filter whose SQL is not known to read only what
 * the catalog shows. */
void notes_keep_visible(source_notes *notes, const source_catalog *catalog,
                        const source_options *options);
