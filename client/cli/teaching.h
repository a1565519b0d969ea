#pragma once
#include "client/cli/invocation.h"
#include "client/knowledge/edit.h"

/* Adds or removes notes of one kind, and prints how many. */
bool teaching_edit(invocation *call, edit_order order);
