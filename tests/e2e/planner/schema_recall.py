"""How often retrieval shows every gold table, with all the benchmark tables in one schema."""

import json
import re
from collections import Counter

import msgpack
import zmq

SCHEMAS = ("spider/tables.json", "bird/dev_tables.json")
QUESTIONS = {"spider": "spider/dev.json", "bird": "bird/mini_dev_sqlite.json"}
WINDOW = 16


def run_together(name):
    return re.sub(r"[\W_]", "", name).lower()


def merged_schema(data, is_bare=False):
    """A script for the empty tables, and their names by database and original name.

    A name that is already taken gets a number, which tells nothing about its database. A bare
    schema has no keys, and nothing divides the words of its names."""
    spell = run_together if is_bare else str
    script, names, taken = [], {}, Counter()
    for database in (each for path in SCHEMAS for each in json.loads((data / path).read_text())):
        tables = {}
        for index, name in enumerate(database["table_names_original"]):
            if name != "sqlite_sequence":
                taken[spell(name).lower()] += 1
                repeat = taken[spell(name).lower()]
                tables[index] = spell(name if repeat == 1 else f"{name}_{repeat}")
                names[database["db_id"], name.lower()] = tables[index]
        columns = database["column_names_original"]
        for index, name in tables.items():
            parts = list(
                dict.fromkeys(f'"{spell(column)}"' for table, column in columns if table == index)
            )
            parts += [
                f'FOREIGN KEY ("{columns[child][1]}") '
                f'REFERENCES "{tables[columns[parent][0]]}" ("{columns[parent][1]}")'
                for child, parent in database["foreign_keys"]
                if columns[child][0] == index and not is_bare
            ]
            script.append(f'CREATE TABLE "{name}" ({", ".join(parts)});')
    return "\n".join(script), names


def gold_tables(item, names):
    sql = item.get("SQL") or item["query"]
    named = re.findall(r'\b(?:from|join)\s+[`"]?(\w+)', sql, re.IGNORECASE)
    keys = {(item["db_id"], name.lower()) for name in named}
    return {names[key] for key in keys if key in names}


def contexts(system, db, items, window=WINDOW, **options):
    """The reply to a `context` request for each item, over one connection."""
    replies = {}
    with zmq.Context() as zeromq, zeromq.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvtimeo = 0, 300_000
        socket.connect(system.broker)
        head = {"v": 1, "type": "context", "key": system.owner_key, "name": db}
        head["options"] = {"retrieval": "always", **options}
        for index in range(len(items) + window - 1):
            if index < len(items):
                asked = {name: items[index].get(name) for name in ("question", "evidence")}
                socket.send(msgpack.packb({**head, **asked, "id": index}))
            if index >= window - 1:
                reply = msgpack.unpackb(socket.recv())
                assert not reply.get("error"), reply["error"]
                replies[reply["id"]] = reply
    return [replies[index] for index in range(len(items))]


def measure_holding(system, data, is_bare=False, **options):
    """For each benchmark, whether each question's gold tables were all retrieved."""
    script, names = merged_schema(data, is_bare)
    assert len(names) == 155
    db = "bare" if is_bare else "merged"
    if not system.run("db", "show", db).stdout:
        system.add_sqlite(db, script)
    holding = {}
    for benchmark, path in QUESTIONS.items():
        items = json.loads((data / path).read_text())
        holding[benchmark] = []
        for item, reply in zip(items, contexts(system, db, items, **options), strict=True):
            gold = gold_tables(item, names)
            assert gold and len(reply["tables"]) <= 12
            holding[benchmark].append(gold <= set(reply["tables"]))
    return holding


def measure_recall(system, data, **options):
    holding = measure_holding(system, data, **options)
    return {benchmark: sum(held) / len(held) for benchmark, held in holding.items()}
