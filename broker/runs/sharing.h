/* Calls about shares and pins. */
#pragma once
#include "broker/runs/runs.h"

runs_handler on_share_add, on_share_list, on_share_get, on_share_run, on_share_remove;
runs_handler on_pin_add, on_pin_list, on_pin_remove;
