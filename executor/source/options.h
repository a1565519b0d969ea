/* A source's options, and the folders that its files may lie in. */
#pragma once
#include "executor/source/driver.h"

/* Failures are invalid_request. */
bool options_check(const source_options *options, const dialect *language, failure *why);
/* `wanted_ms`, or the source's ceiling on time if that is lower. */
int64_t options_limit_ms(const source_options *options, int64_t wanted_ms);
/* The rows of a table to sample: 0 when its values may not leave askq. */
int64_t options_sample_rows(const source_options *options);

/* A driver's parse_target, for a path. */
bool path_parse_target(const char *given, char **target, char **password, failure *why);
/* Refuses a path that does not lead to a file inside one of `folders`, in the same words whether or
 * not the file exists. */
bool path_confine(const char *path, const text_list *folders, failure *why);
