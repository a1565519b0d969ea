/* Routes that submit, list, follow and end runs. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler runs_ask;
exchange_handler runs_ask_saved;
exchange_handler runs_submit;
exchange_handler runs_repeat_shared;
exchange_handler runs_list;
exchange_handler runs_get;
exchange_handler runs_follow;
exchange_handler runs_cancel;
exchange_handler runs_delete;
void runs_delete_matching(exchange *http);
