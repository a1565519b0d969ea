"""The queue beside Celery and RQ: the same one-row SQLite query, two workers each, the same Redis
settings, and every result stored, fetched and checked.

    queue_speed.py [ROW...] [--fsync everysec|always] [--rounds 5] [--scale 0.2] [--alone]
"""

import argparse
import json
import statistics
import subprocess
import threading
import time
from contextlib import closing

from queue_job import QUERY
from queue_peers import REQUEST, WORKERS, Askq, CeleryPeer, RqPeer, pss_mib

from harness import ScriptedModel, wait_until

MILLION_ROWS = "SELECT a.id, b.name, b.price FROM items a, items b"
JOBS = {Askq: 20000, CeleryPeer: 2000, RqPeer: 1500}


def measure_each(options, fsync, measure):
    """A figure for each queue, by name. Only one of them runs at a time."""
    figures = {}
    for kind in [Askq] if options.alone else JOBS:
        with closing(kind(fsync)) as queue:
            queue.many(50)
            figures[queue.name] = measure(queue)
    return figures


def measure_rounds(options, fsync, measure):
    """The queues take turns, since a shared machine's speed drifts from minute to minute."""
    return [measure_each(options, fsync, measure) for _ in range(options.rounds)]


def compare(title, rounds, unit, target):
    """Prints each queue's median, and the median and range of the rounds' own ratios."""
    medians = {name: statistics.median(figures[name] for figures in rounds) for name in rounds[0]}
    shown = ", ".join(
        f"{name} {median:.{0 if median > 99 else 2}f}" for name, median in medians.items()
    )
    line = f"{title}: {shown} {unit}"
    if "Celery" in medians:
        ratios = sorted(figures["askq"] / figures["Celery"] for figures in rounds)
        line += f"; {statistics.median(ratios):.2f}x Celery"
        line += f", from {ratios[0]:.2f} to {ratios[-1]:.2f} ({target})"
    print(line, flush=True)


def scaled(options, count):
    return max(1, round(count * options.scale))


def latency_ms(queue):
    started = time.perf_counter()
    queue.one()
    return (time.perf_counter() - started) * 1000


def throughput(options):
    def rate(queue):
        count = scaled(options, JOBS[type(queue)])
        return count / queue.many(count)

    for fsync in options.fsync:
        rounds = measure_rounds(options, fsync, rate)
        compare(f"throughput, fsync {fsync}", rounds, "runs/s", "target: at least 8")


def latency(options):
    def median(queue):
        return statistics.median(latency_ms(queue) for _ in range(scaled(options, 500)))

    for fsync in options.fsync:
        rounds = measure_rounds(options, fsync, median)
        compare(f"median latency, fsync {fsync}", rounds, "ms", "target: at most 0.33")


def percentile_99(samples):
    return statistics.quantiles(samples, n=100)[-1]


def run_large(askq, count, outcomes):
    for _ in range(count):
        flags = ("-d", "items", "--row-cap", 1000000, "--csv")
        client = askq.system.spawn("askq", "sql", *flags, MILLION_ROWS, stdout=subprocess.DEVNULL)
        outcomes.append(client.wait())


def quiet_and_busy_tails(options, fsync):
    with closing(Askq(fsync)) as askq:
        askq.many(50)
        quiet = [latency_ms(askq) for _ in range(scaled(options, 3000))]
        outcomes, busy = [], []
        large = threading.Thread(target=run_large, args=(askq, scaled(options, 3), outcomes))
        large.start()
        while large.is_alive():
            busy.append(latency_ms(askq))
        assert set(outcomes) == {0}, askq.system.logs("askq-*")
    return percentile_99(quiet), percentile_99(busy)


def tail(options):
    for fsync in options.fsync:
        rounds = [quiet_and_busy_tails(options, fsync) for _ in range(options.rounds)]
        medians = [statistics.median(figures) for figures in zip(*rounds, strict=True)]
        ratios = sorted(busy / quiet for quiet, busy in rounds)
        print(
            f"99th percentile, fsync {fsync}: quiet {medians[0]:.2f} ms, beside a million-row run "
            f"{medians[1]:.2f} ms; {statistics.median(ratios):.2f}x, "
            f"from {ratios[0]:.2f} to {ratios[-1]:.2f} (target: at most 5)",
            flush=True,
        )


def memory(options):
    def after_work(queue):
        queue.many(scaled(options, 1000))
        return queue.memory_mib()

    rounds = measure_rounds(options, options.fsync[0], after_work)
    compare("memory (PSS)", rounds, "MiB", "target: at most 0.25")


def drain_backlog(fsync, count):
    """The rate of draining `count` queued runs, and the broker's MiB for holding them."""
    with closing(Askq(fsync)) as askq:
        system = askq.system
        system.down()
        system.up("--executors", 0)
        broker = system.status()["broker"]["pid"]
        empty = pss_mib(broker)
        _, runs = askq.batch(REQUEST * count, "--detach", "--window", 256)
        assert not any(run["error"] for run in runs)
        held = pss_mib(broker) - empty
        for _ in range(WORKERS):
            system.spawn("askq-executor", env={"ASKQ_FERNET_KEYS": system.key("fernet")})

        def progress():
            return time.perf_counter(), system.status()["totals"]["success"]

        # The clock starts with the first results, so starting the executors is not counted.
        started, already = wait_until(lambda: (now := progress())[1] and now, interval=0.02)
        ended, _ = wait_until(lambda: (now := progress())[1] >= count and now, timeout=900)
        return (count - already) / (ended - started), held


def drain(options):
    rates = []
    for count in (scaled(options, 10000), scaled(options, 100000)):
        rate, held = drain_backlog(options.fsync[0], count)
        rates.append(rate)
        print(
            f"draining {count} runs: {rate:.0f} runs/s; the broker held them in {held:.1f} MiB, "
            f"{held * 2**20 / count:.0f} bytes each",
            flush=True,
        )
    print(f"draining: {rates[1] / rates[0]:.0%} of the small backlog's rate (target: at least 80%)")


def questions(options):
    def ask(askq, count):
        asked = ({"db": "items", "question": f"Item {n}?", "caption": False} for n in range(count))
        lines = "".join(json.dumps(request) + "\n" for request in asked)
        seconds, runs = askq.batch(lines.encode(), "--window", count)
        assert [run["state"] for run in runs] == ["success"] * count
        return seconds

    with ScriptedModel(QUERY, delay=1) as model:
        env = {**model.env, "ASKQ_LLM_CACHE": "off", "ASKQ_LLM_CONCURRENCY": 500}
        with closing(Askq(options.fsync[0], planners=1, env=env)) as askq:
            one, all_of_them = ask(askq, 1), ask(askq, 500)
    print(
        f"questions, a scripted model taking 1 s: one {one:.2f} s, 500 {all_of_them:.2f} s; "
        f"{all_of_them / one:.2f}x (target: at most 3)"
    )


def main():
    rows = {row.__name__: row for row in (throughput, latency, tail, memory, drain, questions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--fsync", action="append", choices=["everysec", "always"])
    parser.add_argument("--rounds", type=int, default=5, help="turns beside Celery and RQ")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of runs")
    parser.add_argument("--alone", action="store_true", help="leave Celery and RQ out")
    options = parser.parse_args()
    options.fsync = options.fsync or ["everysec", "always"]
    if unknown := set(options.rows) - set(rows):
        parser.error(f"no row is called {unknown.pop()}")
    for name in options.rows or rows:
        rows[name](options)


if __name__ == "__main__":
    main()
