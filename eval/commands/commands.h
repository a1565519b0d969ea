/* The subcommands of `askq eval`. */
#pragma once
#include "eval/arguments.h"

subcommand_handler eval_run;
subcommand_handler eval_score;
subcommand_handler eval_compare;
subcommand_handler eval_vote;
subcommand_handler eval_merge;
subcommand_handler eval_audit;
