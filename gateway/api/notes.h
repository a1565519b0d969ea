/* The routes of a database's notes. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler notes_list_all, notes_list_kind, notes_list_misfits, notes_send_export;
exchange_handler notes_add_one, notes_replace_one, notes_remove_one, notes_add_file,
    notes_take_import;

/* What the web page offers to ask, and how it keeps an answer. */
exchange_handler notes_list_questions, notes_save_example;
exchange_handler notes_correct_review;
