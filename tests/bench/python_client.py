"""The Python client: one-row runs beside `askq batch`, and a DataFrame beside pandas.read_sql.

Usage: python_client.py [runs] [frame] [--rounds 5]
"""

import argparse
import statistics
import sys
import time
import warnings
from contextlib import closing

import askq
import pandas as pd
import psycopg2
from queue_job import QUERY
from queue_peers import REQUEST, ROWS, Askq

from bulk import ALL_SALES, MILLION, SALES
from harness import Postgres, System

RUNS = 10_000
LEAST_RUNS_A_SECOND = 2000


def connect(system):
    return askq.connect(system.broker, key=system.owner_key, home=system.home)


def timed(work):
    """The result, and the seconds on the clock and of this process's CPU."""
    started, cpu_started = time.perf_counter(), time.process_time()
    result = work()
    return result, time.perf_counter() - started, time.process_time() - cpu_started


def medians(rounds):
    return [statistics.median(figures) for figures in zip(*rounds, strict=True)]


def runs(round_count):
    def ask_all():
        return [run.rows for run in client.map([{"db": "items", "sql": QUERY}] * RUNS)]

    rounds = []
    with closing(Askq("always")) as queue, connect(queue.system) as client:
        for _ in range(round_count):
            answers, seconds, cpu_s = timed(ask_all)
            assert answers == [list(map(tuple, ROWS))] * RUNS
            batch_s, _ = queue.batch(REQUEST * RUNS)
            rounds.append((RUNS / seconds, batch_s / seconds, cpu_s / RUNS * 1e6))
    rate, share, cpu_us = medians(rounds)
    print(f"one-row runs: {rate:.0f} a second (target {LEAST_RUNS_A_SECOND}), ", end="")
    print(f"{share:.2f}x askq batch; the client takes {cpu_us:.0f} us of CPU for each")
    return rate >= LEAST_RUNS_A_SECOND


def frame(round_count):
    warnings.filterwarnings("ignore", "pandas only supports SQLAlchemy")
    rounds = []
    with Postgres() as cluster, System(planners=0) as system:
        url = cluster.url(cluster.create_database(SALES))
        system.add("shop", url)
        with connect(system) as client, closing(psycopg2.connect(url)) as database:
            for _ in range(round_count):
                ours, our_s, our_cpu_s = timed(
                    lambda: client.sql("shop", ALL_SALES, row_cap=MILLION, timeout=120).frame()
                )
                theirs, their_s, their_cpu_s = timed(lambda: pd.read_sql(ALL_SALES, database))
                assert ours.shape == theirs.shape == (MILLION, 5)
                assert abs(float(ours.amount.sum()) - theirs.amount.sum()) < 1
                rounds.append((our_s, their_s, our_s / their_s, our_cpu_s / their_cpu_s))
                del ours, theirs
    our_s, their_s, ratio, cpu_ratio = medians(rounds)
    print(f"a million rows to a DataFrame: askq {our_s:.2f} s, read_sql {their_s:.2f} s")
    print(f"ratio {ratio:.2f} (target 1); of the calling process's CPU time, {cpu_ratio:.2f}")
    return ratio <= 1


def main():
    measures = {"runs": runs, "frame": frame}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*measures])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    met = [measures[name](options.rounds) for name in options.names]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
