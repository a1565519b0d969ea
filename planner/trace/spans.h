/* A finished run as OpenTelemetry spans, with the attributes that Langfuse reads. */
#pragma once
#include "proto/source.h"

/* A new list in OTLP's JSON form: the run, and under it each stage of its trace. */
json_t *spans_of_run(const json_t *run, const char *tenant, privacy_level level);
/* A new attribute with a text value. */
json_t *text_attribute_new(const char *key, const char *text);
