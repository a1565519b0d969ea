/* The routes that change a database's grants. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler grants_add, grants_remove;
