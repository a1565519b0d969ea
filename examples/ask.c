/* Asks a question with libaskq, and prints the answer with tabs between its cells.
 *
 *     cc ask.c $(pkg-config --cflags --libs askq) -o ask
 *     ./ask shop "How many orders are there?"
 */
#include <askq.h>
#include <stdio.h>
#include <stdlib.h>

static void print_answer(askq_run *run)
{
    size_t width = askq_run_column_count(run);
    for (size_t column = 0; column < width; column++)
        printf("%s%c", askq_run_column_name(run, column), column + 1 < width ? '\t' : '\n');
    for (size_t row = 0; row < askq_run_row_count(run); row++) {
        for (size_t column = 0; column < width; column++) {
            const char *value = askq_run_cell(run, row, column);
            printf("%s%c", value ? value : "NULL", column + 1 < width ? '\t' : '\n');
        }
    }
    if (askq_run_truncated(run))
        fprintf(stderr, "The answer is truncated.\n");
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "Usage: %s DATABASE QUESTION\n", argv[0]);
        return 2;
    }
    char *error = NULL;
    askq_client *client = askq_open_default(&error);
    if (!client) {
        fprintf(stderr, "%s\n", error);
        free(error);
        return 1;
    }
    askq_run *run = askq_ask(client, argv[1], argv[2]);
    print_answer(run);
    const char *problem = askq_run_error_message(run);
    int status = problem ? 1 : 0;
    if (problem)
        fprintf(stderr, "%s\n", problem);
    askq_run_free(run);
    askq_close(client);
    return status;
}
