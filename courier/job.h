/* One `deliver` task: it gathers a parcel from the broker, and sends it. */
#pragma once
#include "proto/worker.h"

void job_start(task *started, void *unused);
void job_cancel(task *cancelled, void *unused);
