/* The planner's tasks. docs/protocol.md has their fields and results. */
#pragma once
#include "planner/job.h"

job_body plan_task;
job_body verified_or_plan_task;
job_body context_task;
job_body caption_task;
job_body critique_task;
job_body describe_task;
job_body probe_task;
job_body sift_task;
job_body trace_task;
job_body warm_task;
