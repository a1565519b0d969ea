/* What a question needs the prompt to tell, judged by its words in English, French and Russian. A
 * small model uses whatever it is told, so it is told nothing more. */
#pragma once
#include "planner/context/schema.h"

typedef enum { PYTHON_UNNEEDED, PYTHON_FOR_PLOT, PYTHON_FOR_STATISTICS } python_need;

/* `names` is text that holds the names of tables and columns: where one of them is median_income,
 * "median" asks for nothing. "And for books?" needs what the `last` question did. */
python_need python_need_of(const char *question, python_need last, const char *names);
/* Whether it asks for a median, a percentile or a spread. */
bool needs_statistics(const char *question);
/* Whether it speaks of a time from now, such as "last month". */
bool needs_todays_date(const char *question);

typedef struct {
    bool is_about_time;
    long first_year; /* of those that it names; both are 0 when it names none */
    long last_year;
} time_need;

time_need time_need_of(const char *question);
