"""How often the 12 retrieved tables hold every gold table of Spider dev and BIRD Mini-Dev.

Each share is also given for the first and the second half of the questions, which are about
different databases.

With the URL and the name of an embedding model as arguments, it measures that too."""

import statistics
import sys

from harness import SHARED_DATA, System
from planner.schema_recall import measure_holding

BARE = "no keys, names run together"
LEAST = {"words and keys": 0.98, BARE: 0.96}


def describe(held: list[bool]) -> str:
    half = len(held) // 2
    whole, first, second = map(statistics.mean, (held, held[:half], held[half:]))
    return f"{whole:.1%} ({first:.1%}, {second:.1%})"


def main() -> int:
    if not all((SHARED_DATA / name).is_dir() for name in ("spider", "bird")):
        print("skipped: the data sets are absent: tests/fetch_data.py spider bird")
        return 0
    configurations = {
        "words alone (5 tables)": {"embeddings": False, "key_hop": False},
        "words and keys": {"embeddings": False},
        BARE: {"embeddings": False, "is_bare": True},
    }
    env = {}
    if len(sys.argv) == 3:
        url, name = sys.argv[1:]
        env = {"ASKQ_LLM_URL": url, "ASKQ_EMBEDDING_MODEL": name}
        configurations |= {"embeddings and keys": {"bm25": False}, "all three": {}}
    passes = True
    with System(env=env) as system:
        for label, options in configurations.items():
            holding = measure_holding(system, SHARED_DATA, **options)
            spider, bird = describe(holding["spider"]), describe(holding["bird"])
            print(f"{label:28} Spider {spider}  BIRD {bird}")
            passes &= min(map(statistics.mean, holding.values())) >= LEAST.get(label, 0)
    return int(not passes)


if __name__ == "__main__":
    sys.exit(main())
