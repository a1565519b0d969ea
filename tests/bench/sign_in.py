"""What a sign-in costs the queue: one-row queries under a sign-in, beside the same under a key
with the same rights. The two take turns in one system, in which many people are signed in.

    sign_in.py [--rounds 15] [--runs 4000] [--people 1000]
"""

import argparse
from contextlib import closing

import msgpack
import zmq
from grants import describe, measure
from queue_peers import SETUP, WINDOW, Askq

# No gateway runs, so nothing asks this provider.
ISSUER = "https://login.invalid"


def sign_in(system, people):
    """Vouches for them as a gateway does, and gives the last one's secret."""
    head = {"v": 1, "type": "signin", "key": system.key("gateway"), "issuer": ISSUER}
    head |= {"tenant": "default", "groups": ["sales"], "lifetime_s": 3600}
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.connect(system.broker)
        for number in range(people):
            name = f"person{number}"
            socket.send(msgpack.packb({**head, "id": number + 1, "user": name, "subject": name}))
            secret = msgpack.unpackb(socket.recv())["secret"]
    return secret


def ratios_of_round(askq, pids, keys, count, is_reversed):
    figures = {}
    for key in keys[:: -1 if is_reversed else 1]:
        askq.system.env["ASKQ_KEY"] = key
        figures[key] = measure(askq, pids, "signed", count)
    del askq.system.env["ASKQ_KEY"]
    return [signed / usual for usual, signed in zip(*map(figures.get, keys), strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--runs", type=int, default=4000, help="for each of the two in each round")
    parser.add_argument("--people", type=int, default=1000)
    options = parser.parse_args()
    env = {"ASKQ_REQUESTS_PER_MINUTE": 0, "ASKQ_OIDC_ISSUER": ISSUER}
    with closing(Askq("everysec", env=env)) as askq:
        system = askq.system
        system.add_sqlite("signed", SETUP)
        status = system.status()
        pids = [status["broker"]["pid"], *(worker["pid"] for worker in status["workers"])]
        key = system.json("key", "create", "program", "--group", "sales")["key"]
        keys = [key, sign_in(system, options.people)]
        ratios_of_round(askq, pids, keys, WINDOW, False)
        rounds = [
            ratios_of_round(askq, pids, keys, options.runs, number % 2 == 1)
            for number in range(options.rounds)
        ]
        clock, cpu = zip(*rounds, strict=True)
        print(f"a sign-in: time {describe(clock)}, CPU {describe(cpu)} (target: at most +5%)")


if __name__ == "__main__":
    main()
