/* The result of `describe_database`: a database's tables and notes, or askq's own context for one
 * question. Nothing in it is more than the database's privacy and lists let a model see. */
#pragma once
#include "proto/message.h"

typedef struct description description;

/* Shares the tool's arguments. */
description *description_new(json_t *arguments);
void description_destroy(description **self);
/* The next request for the broker, given the reply to the one before, or at first NULL. It is NULL
 * when the description is complete. */
message *description_step(description *self, const message *reply);
/* Then: the result, borrowed, or NULL. */
json_t *description_result(const description *self, failure *why);
