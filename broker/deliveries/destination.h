/* Where an answer may be sent: only to the hosts and domains that the owner lists. */
#pragma once
#include "broker/base/config.h"
#include "broker/base/names.h"

typedef enum { BY_WEBHOOK, BY_EMAIL } delivery_kind;
enum { URL_MAX_BYTES = 2000 };

/* `server`, which may be NULL, gets a name that all destinations behind one server share. */
bool destination_check(const broker_config *config, delivery_kind kind, const char *to,
                       short_text *server, failure *why);
