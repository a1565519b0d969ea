/* The sandbox's tasks: each becomes a job for a fresh jail, whose outcome becomes its result. */
#pragma once
#include "proto/worker.h"

/* For a worker_role whose context is the pool. */
void sandbox_task_start(task *started, void *context);
void sandbox_task_cancel(task *cancelled, void *context);
