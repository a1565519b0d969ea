/* When a local system is ready for work. */
#pragma once
#include "client/cli/up/lineup.h"
#include "client/connection.h"

/* The owner's connection to the home's own broker, whatever ASKQ_BROKER and ASKQ_KEY say. */
connection *connect_as_owner(failure *why);
/* Whether a `status` reply lists the worker with this process id. */
bool status_has_worker(const message *status, pid_t pid);

/* Supervises the lineup until all that can work here does. Fails when a part cannot start, and
 * with the kind cancelled when a signal asks for a stop. */
bool await_readiness(lineup *system, failure *why);
