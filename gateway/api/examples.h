/* Routes on a database's notes: its sample questions, and saving a verified example. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler examples_list_questions;
exchange_handler examples_save;
