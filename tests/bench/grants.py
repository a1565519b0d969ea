"""What a grant costs the queue: a member's one-row queries under a grant, beside the same member's
on an open source that hides as much. The two take turns in one system.

    grants.py [--rounds 15] [--runs 4000]
"""

import argparse
import json
import statistics
from contextlib import closing
from pathlib import Path

from queue_job import QUERY
from queue_peers import ROWS, SETUP, WINDOW, Askq, family

HIDDEN = "CREATE TABLE payroll (person, pay);"
OTHER_GROUPS = 20
# The open source, the granted one, and the flags that both hide by.
PAIRS = {
    "no lists": ("open", "granted", []),
    "a deny list": ("open_less", "granted_less", ["--deny", "payroll"]),
}


def furnish(system):
    """Gives the key of a person in three groups, one of which has a grant among many."""
    for open_name, granted_name, flags in PAIRS.values():
        system.add_sqlite(open_name, SETUP + HIDDEN, *flags)
        system.add_sqlite(granted_name, SETUP + HIDDEN)
        system.run("grant", "add", "-d", granted_name, "--group", "sales", *flags).check()
        for number in range(OTHER_GROUPS):
            other = ["--group", f"other{number}", "--allow", "payroll"]
            system.run("grant", "add", "-d", granted_name, *other).check()
    groups = ["--group", "staff", "--group", "emea", "--group", "sales"]
    return system.json("key", "create", "ann", *groups, "--attribute", "region=EMEA")["key"]


def cpu_seconds(pids):
    """Of these processes and their children, with all their threads."""
    members = {member for pid in pids for member in family(pid)}
    paths = [path for pid in members for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(path.read_text().split()[0]) for path in paths) / 1e9


def measure(askq, pids, db, count):
    """The seconds that the runs took: by the clock, and in the broker and the executors."""
    before = cpu_seconds(pids)
    request = json.dumps({"db": db, "sql": QUERY}).encode() + b"\n"
    seconds, runs = askq.batch(request * count, "--window", WINDOW)
    assert [run["answer"]["rows"] for run in runs] == [ROWS] * count
    return seconds, cpu_seconds(pids) - before


def ratios_of_round(askq, pids, names, count, is_reversed):
    figures = {
        name: measure(askq, pids, name, count) for name in names[:: -1 if is_reversed else 1]
    }
    return [granted / usual for usual, granted in zip(*map(figures.get, names), strict=True)]


def describe(ratios):
    low, median, high = statistics.quantiles(ratios, n=4)
    return f"{median - 1:+.1%} (quartiles {low - 1:+.1%} and {high - 1:+.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--runs", type=int, default=4000, help="for each source in each round")
    options = parser.parse_args()
    with closing(Askq("everysec", env={"ASKQ_REQUESTS_PER_MINUTE": 0})) as askq:
        status = askq.system.status()
        pids = [status["broker"]["pid"], *(worker["pid"] for worker in status["workers"])]
        askq.system.env["ASKQ_KEY"] = furnish(askq.system)
        for title, (*names, _) in PAIRS.items():
            ratios_of_round(askq, pids, names, WINDOW, False)
            rounds = [
                ratios_of_round(askq, pids, names, options.runs, number % 2 == 1)
                for number in range(options.rounds)
            ]
            clock, cpu = zip(*rounds, strict=True)
            print(
                f"a grant with {title}: time {describe(clock)}, CPU {describe(cpu)} "
                "(target: at most +5%)",
                flush=True,
            )
        del askq.system.env["ASKQ_KEY"]


if __name__ == "__main__":
    main()
