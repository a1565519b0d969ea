"""What the catalog knows of PostgreSQL's data, and where that goes."""

import json

import pytest

DEPOT = """
CREATE SCHEMA ops;
COMMENT ON SCHEMA ops IS 'Days are in Lisbon time';
CREATE DOMAIN size AS text CHECK (VALUE IN ('S', 'L'));
CREATE TABLE carriers (id int PRIMARY KEY, name text, ref text UNIQUE, api_token text, margin int);
INSERT INTO carriers
SELECT g, 'Haul ' || translate(g::text, '0123456789', 'abcdefghij'), 'c-' || g * 3, 'LEAK' || g, g
FROM generate_series(1, 3000) g;
UPDATE carriers SET name = 'T.R.X. Logística, S.A.' WHERE id = 3000;
CREATE TABLE ops.parcels (
  id int, hauler text, box size, sent timestamptz, price numeric, fee text, extra jsonb, raw text,
  state varchar(9) CHECK (state IN ('sent', 'lost')), stars int CHECK (stars BETWEEN 1 AND 5),
  UNIQUE (id, state));
INSERT INTO ops.parcels
SELECT g, 'c-' || (3 + g * 7 % 3000 * 3), 'S', timestamptz '2024-01-01' + g * interval '1 hour',
       g / 4.0, '$' || g || '.50',
       jsonb_build_object('pad', repeat('x', 300), 'via', 'air', 'secret', 'LEAK'),
       '{"pad": "' || repeat('x', 300) || '", "gate": 4}', 'sent', 3
FROM generate_series(1, 2500) g;
CREATE VIEW ops.lost AS SELECT id FROM ops.parcels WHERE state = 'lost';
CREATE VIEW ops.thin AS SELECT id FROM carriers WHERE margin < 5;
CREATE VIEW ops.logins AS SELECT name, api_token AS t FROM carriers LIMIT 5;
ANALYZE;
"""
QUESTION = "What has TRX Logistica carried?"


@pytest.fixture(scope="module")
def system_options():
    return {"env": {"ASKQ_SAMPLE_ROWS": "1000"}}


@pytest.fixture(scope="module")
def depot(system, postgres):
    url = postgres.url(postgres.create_database(DEPOT))
    system.add("depot", url)
    return url


def tables_of(system, name):
    return {table["name"]: table for table in system.json("db", "show", name)["tables"]}


def prompt(system, name):
    return system.json("context", "-d", name, QUESTION)["prompt"]


def test_the_catalog_knows_the_data(system, depot):
    tables = tables_of(system, "depot")
    parcels = tables["ops.parcels"]
    columns = {column["name"]: column for column in parcels["columns"]}
    assert (parcels["row_count"], parcels["sampled"]) == (2500, True)
    assert parcels["schema_comment"] == "Days are in Lisbon time"
    assert parcels["unique_keys"] == [{"columns": ["id", "state"]}]
    assert (columns["box"]["enum"], columns["state"]["enum"]) == (["S", "L"], ["sent", "lost"])
    assert [path["keys"] for path in columns["raw"]["paths"]] == [["pad"], ["gate"]]
    assert not any("stored_as" in columns[name] for name in ("price", "sent"))
    assert "LEAK" not in json.dumps(tables)

    shown = system.run("db", "show", "depot").check().stdout
    for line in [
        "unique (ref)",
        "inferred join (hauler) → carriers (ref)",
        "sent: from 2024-01-01 to 2024-04-14\n",
        "fee: amounts as text, written $1234.56",
        "extra: JSON string at via, in 100%: air",
        "stars: check stars >= 1 AND stars <= 5",
        "api_token: may hold passwords or keys",
        "state::text = 'lost'",
    ]:
        assert line in shown


def test_names_reach_planners_alone_and_follow_the_options(system, depot):
    system.add("names", depot)
    assert "T.R.X. Logística, S.A." in prompt(system, "names")
    assert "T.R.X." not in json.dumps(system.json("db", "show", "names"), ensure_ascii=False)
    system.run("db", "set", "names", "--privacy", "schema").check()
    assert "T.R.X." not in prompt(system, "names")
    assert tables_of(system, "names")["carriers"]["row_count_estimated"]
    system.run("db", "set", "names", "--privacy", "samples", "--deny", "carriers.name").check()
    assert "T.R.X." not in prompt(system, "names")


def test_an_allowed_view_does_not_show_the_tables_behind_it(system, depot):
    system.add("ops", depot, "--allow", "ops.*")
    tables = tables_of(system, "ops")
    assert "ops.parcels" in tables["ops.lost"]["definition"]
    assert not any(word in json.dumps(tables) for word in ("carriers", "margin", "LEAK"))
