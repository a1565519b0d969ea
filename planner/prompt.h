/* Prompts, which are text files. In one, {{name}} stands for a value, and what lies between
 * {{#name}} and {{/name}} is kept only when that value is true or a text that is not empty. */
#pragma once
#include "common/failure.h"
#include <stdint.h>

/* Reads the built-in files, and then those of `override_folder` unless it is NULL. */
bool prompts_load(const char *override_folder, failure *why);
void prompts_release(void);
/* Whether the override folder has a file of this name. */
bool prompt_is_replaced(const char *file_name);

/* The file NAME.txt filled from `values`. A value is never searched for further marks. The caller
 * frees the result. */
char *prompt_render(const char *name, const json_t *values);
/* The JSON schema in the file NAME.json; borrowed. */
json_t *prompt_schema(const char *name);

/* Adds {"role", "content"} to a list of messages. */
void messages_add(json_t *messages, const char *role, const char *content);
void messages_add_prompt(json_t *messages, const char *role, const char *name,
                         const json_t *values);
/* Adds the messages of a prompt that marks each with a line [user] or [assistant]. Only for prompts
 * that hold no text from outside. */
void messages_add_dialogue(json_t *messages, const char *name, const json_t *values);
/* The messages as one text for people. The caller frees it. */
char *messages_to_text(const json_t *messages);
size_t messages_size(const json_t *messages);

/* On the high side for English and for code, whatever the tokenizer. */
int64_t tokens_in_bytes(size_t size);
size_t bytes_in_tokens(int64_t tokens);
