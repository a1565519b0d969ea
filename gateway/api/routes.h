/* Every HTTP route. openapi.json describes the same ones, and a test holds the two together. */
#pragma once
#include "gateway/http/server.h"

exchange_handler routes_dispatch;
upload_test routes_is_upload;
