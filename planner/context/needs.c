#include "planner/context/needs.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include <string.h>

/* As words_fold gives them. One that ends in * is the start of a word. */
static const char *const plot_words[] = {
    "plot",       "plotted",    "a chart",     "chart of",  "bar chart",   "line chart",
    "pie chart",  "area chart", "a graph",     "graph of",  "bar graph",   "line graph",
    "histogram*", "heatmap",    "heat map",    "boxplot",   "scatterplot", "diagram*",
    "visualis*",  "visualiz*",  "draw a",      "draw the",  "graphique",   "courbe",
    "dessine*",   "trace le",   "trace la",    "trace les", "tracer",      "tracez",
    "график*",    "диаграмм*",  "гистограмм*", "нарису*",   "визуализ*",   NULL,
};
static const char *const plot_orders[] = {"plot", "chart", "graph", "draw", NULL};
/* A question that opens with one of these leaves unsaid what the last one said. */
static const char *const continuing_words[] = {
    "and",       "now",    "only", "same", "but",    "what about", "how about", "et",
    "seulement", "pareil", "а",    "и",    "теперь", "только",     NULL,
};
/* Every query language has these as aggregates. */
static const char *const aggregate_words[] = {
    "median",
    "percentile",
    "quartile",
    "quantile",
    "standard deviation",
    "stddev",
    "variance",
    "mediane",
    "centile",
    "ecart type",
    "медиан*",
    "перцентил*",
    "процентил*",
    "квартил*",
    "дисперси*",
    "стандартное отклонение",
    NULL,
};
static const char *const analysis_words[] = {
    "correlat*", "regression", "forecast",  "outlier",   "skewness",  "kurtosis", "t test",
    "p value",   "prevision",  "корреляц*", "коррелир*", "регресси*", "прогноз*", NULL,
};

/* Not "last" or "this" alone, which more often go with a name or a thing. */
static const char *const now_words[] = {
    "today",       "yesterday", "tomorrow", "tonight",    "now",      "ago",
    "recent*",     "so far",    "to date",  "ytd",        "overdue",  "upcoming",
    "aujourd hui", "hier",      "demain",   "maintenant", "en cours", "сегодня*",
    "вчера*",      "завтра*",   "сеичас",   "назад",      NULL,
};
static const char *const pointing_words[] = {
    "last",   "this",     "next",   "past",     "previous",  "current", "coming",
    "ce",     "cet",      "cette",  "dernier*", "prochain*", "il y a",  "эт*",
    "прошл*", "последн*", "текущ*", "следующ*", NULL,
};
static const char *const period_words[] = {
    "hour",      "day",       "week*",  "month",    "quarter", "year",  "monday", "tuesday",
    "wednesday", "thursday",  "friday", "saturday", "sunday",  "heure", "jour",   "semaine",
    "mois",      "trimestre", "ans",    "annee",    "час*",    "дн*",   "день",   "недел*",
    "месяц*",    "квартал*",  "год*",   "лет",      NULL,
};

static const char *const calendar_words[] = {
    "when",     "date",   "time",   "daily",  "monthly",   "yearly",   "earliest",
    "latest",   "oldest", "newest", "since",  "january",   "february", "march",
    "april",    "june",   "july",   "august", "september", "october",  "november",
    "december", "quand",  "когда",  "дат*",   NULL,
};

enum { YEAR_MIN = 1900, YEAR_MAX = 2100 };

static bool mentions(const char *words, const char *phrase)
{
    size_t size = strlen(phrase);
    if (phrase[size - 1] != '*')
        return words_contain(words, phrase);
    AUTO_FREE char *spaced = text_format(" %s", words);
    AUTO_FREE char *start = text_format(" %.*s", (int)size - 1, phrase);
    return strstr(spaced, start) != NULL;
}

static bool asks_for(const char *question, const char *names, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (mentions(question, *phrases) && !mentions(names, *phrases))
            return true;
    return false;
}

static bool opens_with(const char *words, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (text_starts_with(words, *phrases) && words[strlen(*phrases)] == ' ')
            return true;
    return false;
}

static python_need need_in_words(const char *asked, const char *known)
{
    /* "Plot the ratings" is an order, even where films have a plot. */
    if (opens_with(asked, plot_orders) || asks_for(asked, known, plot_words))
        return PYTHON_FOR_PLOT;
    if (asks_for(asked, known, analysis_words))
        return PYTHON_FOR_STATISTICS;
    return PYTHON_UNNEEDED;
}

python_need python_need_of(const char *question, python_need last, const char *names)
{
    AUTO_FREE char *asked = words_fold(question);
    AUTO_FREE char *known = words_split_names(names);
    python_need own = need_in_words(asked, known);
    return own == PYTHON_UNNEEDED && opens_with(asked, continuing_words) ? last : own;
}

bool needs_statistics(const char *question)
{
    AUTO_FREE char *asked = words_fold(question);
    return asks_for(asked, "", aggregate_words);
}

bool needs_todays_date(const char *question)
{
    AUTO_FREE char *asked = words_fold(question);
    return asks_for(asked, "", now_words) ||
           (asks_for(asked, "", pointing_words) && asks_for(asked, "", period_words));
}

time_need time_need_of(const char *question)
{
    time_need need = {0};
    AUTO_FREE char *asked = words_of_name(question);
    need.is_about_time = needs_todays_date(question) || asks_for(asked, "", period_words) ||
                         asks_for(asked, "", calendar_words);
    char *rest = asked;
    for (const char *word; (word = words_next(&rest));) {
        long year = strtol(word, NULL, 10);
        if (year < YEAR_MIN || year > YEAR_MAX)
            continue;
        need.is_about_time = true;
        need.first_year = need.first_year && need.first_year < year ? need.first_year : year;
        need.last_year = need.last_year > year ? need.last_year : year;
    }
    return need;
}
