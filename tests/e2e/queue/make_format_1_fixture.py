"""Makes tests/unit/broker/format_1.json, with a build of version 0.1.0.

ASKQ_BUILD=THAT_BUILD PYTHONPATH=tests/e2e python3 tests/e2e/queue/make_format_1_fixture.py
"""

import json
import threading
from pathlib import Path

import msgpack

from harness import Reply, ScriptedModel, wait_until
from harness.parts import ENDLESS, Parts

FIXTURE = Path(__file__).resolve().parents[2] / "unit/broker/format_1.json"
COUNT = "SELECT count(*) FROM numbers"
HELD = Reply("", hold=threading.Event())


def plan_with(code):
    query = {"type": "sql", "id": "q", "sql": COUNT, "output_var": "rows"}
    python = {"type": "sandbox", "id": "p", "code": code, "inputs": ["rows"], "outputs": ["result"]}
    return {"version": "1", "blocks": [query, python]}


GOOD = plan_with("print('hi'); open('a.json', 'w').write('[1]'); result = rows")
# A request, and the model's replies to it.
FINISHED = {
    "query": ({"sql": "SELECT n FROM numbers", "row_cap": 2}, []),
    "python": ({"plan": GOOD}, []),
    "partial": ({"plan": plan_with("1 / 0")}, []),
    "refused": ({"plan": plan_with("def")}, []),
    "invalid": ({"plan": {"version": "1"}}, []),
    "plan_only": ({"sql": COUNT, "plan_only": True}, []),
    "late": ({"sql": ENDLESS, "deadline": 1}, []),
    "voted": ({"question": "Q?", "candidates": 2, "caption": True}, [COUNT, COUNT, "It is 100."]),
    "repaired": ({"question": "Q?", "follow": "last"}, [plan_with("1 / 0"), GOOD]),
    "criticised": ({"question": "Q?", "options": {"critique": True}}, [COUNT, "PROBLEM: no", "x"]),
}
UNFINISHED = {
    "planning": ({"question": "Q?"}, [HELD]),
    "repairing": ({"question": "Q?"}, ["SELECT nothing FROM numbers", HELD]),
    "captioning": ({"question": "Q?", "caption": True}, [COUNT, HELD]),
    "computing": ({"plan": plan_with("while True: pass")}, []),
}


def capture(system, model, name, request, replies):
    model.reset()
    model.script(replies or "unused")
    run = system.submit(**request)
    if name in FINISHED:
        system.run("wait", run)
    elif replies:
        wait_until(lambda: len(model.requests) == len(replies))
    else:
        wait_until(lambda: system.json("get", run)["steps"][-1]["state"] == "executing")
    view = system.json("get", run)
    (view["answer"] or {}).pop("rows", None)
    record = msgpack.unpackb(system.redis.client.hget(f"askq:run/{run}", "record"))
    return {"record": record, "view": view} if name in FINISHED else {"record": record}


def main():
    with ScriptedModel() as model, Parts(model.env) as system:
        system.start(planners=1)
        system.spawn("askq-sandbox")
        lines = [
            f"{json.dumps(name)}: {json.dumps(capture(system, model, name, *case))}"
            for name, case in {**FINISHED, **UNFINISHED}.items()
        ]
        system.run("cancel", "--all")
    FIXTURE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
