"""How often the 12 retrieved tables hold every gold table of Spider dev and BIRD Mini-Dev.

With the URL and the name of an embedding model as arguments, it measures that too."""

import sys

from harness import SHARED_DATA, System
from planner.schema_recall import measure_recall

LEAST = 0.98


def main() -> int:
    if not all((SHARED_DATA / name).is_dir() for name in ("spider", "bird")):
        print("skipped: the data sets are absent: tests/fetch_data.py spider bird")
        return 0
    configurations = {
        "BM25 alone (5 tables)": {"embeddings": False, "key_hop": False},
        "BM25 and keys": {"embeddings": False},
    }
    env = {}
    if len(sys.argv) == 3:
        url, name = sys.argv[1:]
        env = {"ASKQ_LLM_URL": url, "ASKQ_EMBEDDING_MODEL": name}
        configurations |= {"embeddings and keys": {"bm25": False}, "all three": {}}
    recalls = {}
    with System(env=env) as system:
        for label, options in configurations.items():
            recalls[label] = recall = measure_recall(system, SHARED_DATA, **options)
            print(f"{label:24} Spider {recall['spider']:.1%}  BIRD {recall['bird']:.1%}")
    return int(min(recalls["BM25 and keys"].values()) < LEAST)


if __name__ == "__main__":
    sys.exit(main())
