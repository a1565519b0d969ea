"""The PostgreSQL guard against the server's catalog and published queries, and `askq check`."""

import json

import pytest

from executor.pg_builtins import classify
from harness import System
from remote.guard_check import check, refused

HARMFUL = """
    pg_sleep pg_sleep_for pg_read_file pg_ls_dir pg_stat_file lo_import lo_export lo_get lo_create
    pg_terminate_backend pg_cancel_backend pg_reload_conf pg_notify pg_advisory_lock set_config
    pg_try_advisory_xact_lock nextval setval setseed query_to_xml table_to_xml database_to_xml
    cursor_to_xml ts_stat dblink dblink_exec pg_logical_emit_message pg_switch_wal txid_current
    pg_current_xact_id pg_stat_reset pg_create_physical_replication_slot
"""


def test_functions_match_the_servers_catalog(postgres):
    computing, describing, others, unary = classify(postgres)
    assert len(computing) > 1500
    assert refused("postgres", [f'SELECT "{name}"(x)' for name in computing | describing]) == {}
    calls = [f'SELECT "{name}"(x)' for name in [*others, *HARMFUL.split()]]
    assert all(check("postgres", calls))
    if postgres.query("postgres", "SHOW server_version_num")[0][0].startswith("15"):
        assert all(check("postgres", [f'SELECT (x)."{name}"' for name in unary]))


def test_birds_postgresql_queries_pass(shared_data):
    gold = json.loads((shared_data / "bird/mini_dev_postgresql.json").read_text())
    assert len(gold) == 500
    assert refused("postgres", [entry["SQL"] for entry in gold]) == {}


@pytest.mark.parametrize(
    ("flags", "stdin", "status", "words"),
    [
        (["--dialect", "postgres"], "\ufeffSELECT 1\r\n", 0, "ok"),
        (["--dialect", "postgres"], "DROP TABLE t", 1, "DROP is not allowed"),
        (["--dialect", "postgres"], b"SELECT '\xff'", 1, "not UTF-8"),
        (["--json", "--dialect=postgres"], "", 1, '"the query is empty"'),
        (["--dialect", "postgres", "--lines"], "\ufeff\r\n{\r\n[]\n", 0, 'no \\"query\\"'),
        (["--dialect", "sqlite"], "SELECT 1", 2, "needs the database"),
        ([], "SELECT 1", 2, "Usage"),
    ],
)
def test_the_command(flags, stdin, status, words):
    with System(up=False) as system:
        result = system.run("check", *flags, stdin=stdin)
    assert result.status == status
    assert words in result.stdout + result.stderr
