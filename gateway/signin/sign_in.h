/* The routes by which a browser signs in through an OpenID provider. A gateway keeps nothing about
 * a person between requests, so each of them may reach a different one. */
#pragma once
#include "gateway/http/exchange.h"

/* Reads the settings. With no provider among them, it succeeds and nobody can sign in. */
bool sign_in_load(failure *why);
void sign_in_unload(void);

exchange_handler sign_in_describe, sign_in_begin, sign_in_finish, sign_in_end;
