"""What the model is shown of a schema that is over its budget."""

import json
import urllib.request

import pytest
from company_prompts import FREIGHT, import_notes
from planning import add_notes, ask, context, rows, stages

BUDGET = 3000
DECLINED = {"unanswerable": "no such table"}
ROUTES = "".join(
    f"CREATE TABLE airline_{kind} (airline_id INT, airline_code TEXT, airline_note TEXT);"
    for kind in [f"{area}_{what}" for area in "abcde" for what in ("log", "fee", "audit")]
)


@pytest.fixture(scope="module")
def system_options():
    return {"env": {"ASKQ_CONTEXT_TOKENS": BUDGET}, "http": True}


@pytest.fixture(scope="module", autouse=True)
def freight(system):
    system.add_sqlite("freight", (FREIGHT / "schema.sql").read_text())
    import_notes(system, FREIGHT, "freight")


def shown(system, question, **options):
    return context(system, question, "freight", **options)


def test_the_rich_prompt_fills_its_budget_and_the_short_one_does_not(system):
    question = "Which drivers are assigned to electric trucks?"
    rich, short = shown(system, question), shown(system, question, style="compact")
    assert 0.75 * BUDGET < rich["tokens"] <= BUDGET
    assert short["tokens"] < BUDGET / 3
    # The link table has no keys, and no word of the question.
    assert {"DIMDRIVER", "XDRVTRK", "DIMTRUCK"} <= set(short["tables"]) & set(rich["tables"])
    assert "ETLBATCH" in rich["prompt"]
    assert "ETLBATCH" not in short["prompt"]


def test_a_table_is_not_crowded_out_by_those_named_after_it(system):
    system.add_sqlite("air", ROUTES + "CREATE TABLE airline (id INT, title TEXT, fleet INT);")
    assert context(system, "List the airlines", "air", retrieval="always")["tables"][0] == "airline"


def test_a_verb_finds_the_table_that_is_named_for_it(system):
    system.add_sqlite("till", ROUTES + "CREATE TABLE payments (id INT, cents INT);")
    for question in ("How much did they pay?", "What was paid?"):
        assert context(system, question, "till", retrieval="always")["tables"] == ["payments"]


def test_a_term_brings_its_definitions_and_their_tables(system):
    found = shown(system, "What is our gross margin?", style="compact")
    assert found["definitions"] == ["gross margin", "revenue"]
    assert {"FACTINVOICE", "FACTCARRIERCOST"} <= set(found["tables"])


def test_a_glossary_is_shown_whole_only_if_it_fits(system):
    assert "Owed on a container" in shown(system, "How many trucks?")["prompt"]
    system.add_sqlite("wordy", "CREATE TABLE t (a);")
    terms = [{"term": f"term{n}", "meaning": f"Sense {n}." * 10} for n in range(200)]
    add_notes(system, "wordy", "glossary", terms)
    prompt = context(system, "What is term7?", "wordy")["prompt"]
    assert "Sense 7." in prompt
    assert "Sense 8." not in prompt


def test_an_example_points_to_its_tables(system):
    example = {"question": "Who is grumpy?", "sql": "SELECT count(*) FROM FACTSURVEY"}
    add_notes(system, "freight", "example", [example])
    assert shown(system, "Are many grumpy?", style="compact")["tables"][0] == "FACTSURVEY"


def test_a_question_that_matches_nothing_says_so(system, model):
    model.script("SELECT count(*) FROM DIMTRUCK")
    run = ask(system, "Сколько у нас грузовиков?", "freight")
    assert rows(run) == [[35]]
    assert "no_table_matched" in [warning["kind"] for warning in run["warnings"]]
    assert "DIMTRUCK" in model.requests[0].text
    assert "nothing in the question" in system.run("context", "-d", "freight", "Что?").stderr
    assert not shown(system, "How many trucks?")["warnings"]


def test_a_refusal_is_asked_again_with_every_name(system, model):
    names = [table["name"] for table in system.json("db", "show", "freight")["tables"]]
    model.script([DECLINED, DECLINED])
    run = ask(system, "How many lorries do the drivers like?", "freight")
    assert run["error"]["kind"] == "unanswerable"
    first, second = model.requests
    assert not all(name in first.text for name in names)
    assert all(name in second.text for name in names)


def test_a_table_found_at_the_second_look_is_shown_with_its_notes(system, model):
    query = "SELECT count(*) FROM DIMCUSTOMER"
    model.script(["UNANSWERABLE", query, f"{query} WHERE ISTEST = 0"])
    run = ask(system, "How many patrons have overtime?", "freight", options={"style": "compact"})
    assert rows(run) == [[294]]
    assert len(stages(run, "plan")) == 3
    assert ["are not real" in request.text for request in model.requests] == [False, False, True]


def test_the_context_over_http(system):
    request = urllib.request.Request(
        f"{system.url}/databases/freight/context",
        json.dumps({"question": "How many containers incurred demurrage?"}).encode(),
        {"X-API-Key": system.owner_key, "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        found = json.load(response)
    assert (found["tables"][0], found["definitions"]) == ("FACTCONTAINER", ["demurrage"])
    assert "DWELLDAYS" in found["context"]
    assert "Reply" not in found["context"]
