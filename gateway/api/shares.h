/* Responses with shares, each of which gets its link. */
#pragma once
#include "gateway/http/exchange.h"

reply_handler shares_send_new;  /* 201 */
reply_handler shares_send_one;  /* 200 */
reply_handler shares_send_list; /* 200: {"shares"} */
