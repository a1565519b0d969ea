"""The planner's time to retrieve a context from 1,000 tables, against that from 100."""

import random
import statistics
import sys

from harness import ScriptedModel, System

SIZES = (100, 1000)
QUESTIONS = 300
MOST_TIMES = 3
SUBJECTS = [
    "account",
    "address",
    "invoice",
    "payment",
    "product",
    "shipment",
    "ticket",
    "vendor",
    "contract",
    "employee",
    "campaign",
    "device",
    "order",
    "refund",
    "review",
    "session",
    "store",
    "warehouse",
    "customer",
    "project",
]
AREAS = [
    "sales",
    "billing",
    "support",
    "marketing",
    "finance",
    "logistics",
    "legal",
    "retail",
    "online",
    "archive",
    "partner",
    "mobile",
    "audit",
    "forecast",
    "region",
]
COLUMNS = [
    "name",
    "status",
    "amount",
    "quantity",
    "price",
    "country",
    "city",
    "email",
    "created_at",
    "updated_at",
    "category",
    "priority",
    "rating",
    "weight",
    "discount",
    "currency",
    "language",
    "channel",
    "owner",
    "note",
]


def schema(size: int) -> str:
    """Tables from one small vocabulary, so that each word matches more of a larger schema."""
    chance = random.Random(size)
    names = [f"{chance.choice(AREAS)}_{chance.choice(SUBJECTS)}_{n}" for n in range(size)]
    script = []
    for name in names:
        columns = [f"{column} TEXT" for column in chance.sample(COLUMNS, 10)]
        keys = [f"{other}_id INTEGER REFERENCES {other}" for other in chance.sample(names, 2)]
        script.append(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, {', '.join(columns + keys)});")
        for _ in range(3):
            cells = ", ".join(f"'value {chance.randrange(10**6)}'" for _ in columns)
            script.append(f"INSERT INTO {name} VALUES (NULL, {cells}, 1, 1);")
    return f"BEGIN; {' '.join(script)} COMMIT;"


def questions() -> list[str]:
    pick = random.Random(0).choice
    return [
        f"What is the {pick(COLUMNS)} of each {pick(AREAS)} {pick(SUBJECTS)} by {pick(COLUMNS)}?"
        for _ in range(QUESTIONS)
    ]


def main() -> int:
    times: dict[int, list[float]] = {size: [] for size in SIZES}
    with ScriptedModel() as model, System(env={**model.env, "ASKQ_CONTEXT_TOKENS": 0}) as system:
        for size in SIZES:
            system.add_sqlite(f"tables{size}", schema(size))
        sizes = list(SIZES) * QUESTIONS
        requests = [
            {"db": f"tables{size}", "question": question, "caption": False}
            for question in questions()
            for size in SIZES
        ]
        for size, run in zip(sizes, system.batch(requests, "--window", 1), strict=True):
            times[size] += [stage["ms"] for stage in run["trace"] if stage["stage"] == "context"]
    small, large = (statistics.median(times[size]) for size in SIZES)
    print(f"median of {QUESTIONS}: {small:.3f} ms from 100 tables, {large:.3f} ms from 1,000")
    print(f"ratio {large / small:.2f} (at most {MOST_TIMES})")
    return int(large > MOST_TIMES * small)


if __name__ == "__main__":
    sys.exit(main())
