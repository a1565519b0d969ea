/* One supervised process: starting it, its log, and when to start it again. */
#pragma once
#include "common/failure.h"
#include <stdint.h>
#include <sys/types.h>

/* In the order of stopping: each stage needs the later ones while it drains. */
typedef enum { STAGE_WORKERS, STAGE_SERVICES, STAGE_STORE, STAGE_COUNT } stage;

typedef struct {
    char *name;       /* such as executor-2; its log is logs/NAME.log */
    const char *role; /* for a worker */
    stage stage;
    bool essential;
    json_t *arguments;   /* the first is the program */
    json_t *environment; /* names to values: all that it gets */
    char *folder;        /* NULL for the working folder */

    pid_t pid; /* 0 while it is not running */
    int64_t started_ms;
    int64_t restart_ms;
    int quick_failures;
    int last_status; /* as waitpid gave it */
    bool abandoned;  /* it cannot work here, and is not started again */
} process;

/* Frees the fields. */
void process_release(process *self);

/* The process dies when this one does. */
void process_start(process *self, int64_t now_ms);
/* Records how it ended, and either abandons it or sets restart_ms. */
void process_ended(process *self, int status, int64_t now_ms);
/* How it last ended, with the last line of its log. The caller frees it. */
char *process_last_words(const process *self);
/* Moves a log that has grown large to NAME.log.1. */
void process_trim_log(const process *self);
