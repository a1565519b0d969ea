/* The local model: llama.cpp's server on a loopback port. */
#pragma once
#include "client/cli/up/process.h"

/* 0 on failure. */
int llama_free_port(failure *why);
void llama_configure(process *server, int port, const char *key);
void llama_direct_planner(json_t *environment, int port, const char *key);
/* Whether the server has loaded its model. */
bool llama_is_ready(int port);
