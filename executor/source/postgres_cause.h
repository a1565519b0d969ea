/* The cause of a PostgreSQL error, from its codes, which are the same in every language. */
#pragma once
#include "common/failure.h"
#include <libpq-fe.h>

/* For an error that has a SQLSTATE. */
failure_cause postgres_cause(const PGresult *error);
