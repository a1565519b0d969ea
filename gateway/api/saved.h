/* The routes of saved questions, schedules and deliveries that take more than a relay. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler saved_list, schedules_list, deliveries_list, webhook_renew_secret;
