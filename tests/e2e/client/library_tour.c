/* Calls libaskq's functions on the broker that test_library.py has started.
 * Arguments: endpoint, credentials file, key. */
#include <askq.h>
#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool equal(const char *text, const char *wanted)
{
    return text && strcmp(text, wanted) == 0;
}

static void read_an_answer(askq_client *client)
{
    askq_run *run = askq_sql(client, "shop", "SELECT 9007199254740993 AS big, NULL");
    assert(equal(askq_run_state(run), "success") && !askq_run_error_kind(run));
    assert(askq_run_row_count(run) == 1 && askq_run_column_count(run) == 2);
    assert(equal(askq_run_column_name(run, 0), "big") && !askq_run_column_name(run, 2));
    assert(equal(askq_run_column_type(run, 0), "integer") && !askq_run_truncated(run));
    assert(equal(askq_run_cell(run, 0, 0), "9007199254740993"));
    assert(!askq_run_cell(run, 0, 1) && !askq_run_cell(run, 1, 0));

    askq_run *again = askq_get(client, askq_run_id(run));
    assert(strstr(askq_run_json(again), "[[\"9007199254740993\", null]]"));
    char *error = NULL;
    size_t size = 0;
    assert(!askq_artifact(client, askq_run_id(run), "absent.png", &size, &error));
    assert(strstr(error, "absent.png"));
    free(error);
    askq_run_free(again);
    askq_run_free(run);
}

static void mix_tickets_with_waiting(askq_client *client)
{
    int64_t good = askq_send(client, "{\"db\": \"shop\", \"sql\": \"SELECT 1\"}");
    int64_t bad = askq_send(client, "not JSON");
    askq_run *cut =
        askq_request(client, "{\"db\": \"shop\", \"sql\": \"VALUES (1), (2)\", \"row_cap\": 1}");
    assert(askq_run_truncated(cut));
    askq_run_free(cut);
    for (int count = 0; count < 2; count++) {
        askq_run *run = askq_receive(client, -1);
        assert(askq_run_ticket(run) == (askq_run_id(run) ? good : bad));
        assert(askq_run_id(run) || equal(askq_run_error_kind(run), "invalid_request"));
        askq_run_free(run);
    }
    assert(!askq_receive(client, 0));
}

static void misspell_a_field(askq_client *client)
{
    askq_run *plain = askq_sql(client, "shop", "SELECT 1");
    assert(strstr(askq_run_json(plain), "\"warnings\": []"));
    askq_run *run =
        askq_request(client, "{\"db\": \"shop\", \"sql\": \"SELECT 1\", \"rowcap\": 1}");
    assert(equal(askq_run_state(run), "success") && strstr(askq_run_json(run), "unknown_field"));
    askq_run_free(run);
    askq_run_free(plain);
}

static void cancel_a_run(askq_client *client)
{
    askq_run *stored =
        askq_submit(client, "{\"db\": \"shop\", \"sql\": \"WITH RECURSIVE n(i) AS "
                            "(SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n\"}");
    askq_run_free(askq_cancel(client, askq_run_id(stored)));
    askq_run *ended = askq_wait(client, askq_run_id(stored));
    assert(equal(askq_run_error_kind(ended), "cancelled"));
    askq_run_free(ended);
    askq_run_free(stored);
}

int main(int argc, char **argv)
{
    assert(argc == 4 && equal(askq_version(), ASKQ_VERSION));
    char *error = NULL;
    assert(!askq_open(argv[1], NULL, argv[3], &error) && strstr(error, "credentials"));
    free(error);

    askq_client *client = askq_open(argv[1], argv[2], argv[3], NULL);
    read_an_answer(client);
    mix_tickets_with_waiting(client);
    misspell_a_field(client);
    cancel_a_run(client);
    askq_close(client);
    return 0;
}
