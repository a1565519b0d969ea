/* A report in a terminal. */
#pragma once
#include <jansson.h>

/* Its figures, on standard output. */
void print_report(const json_t *report);
/* Skipped questions and failed gates, on standard error. */
void print_report_problems(const json_t *report);
