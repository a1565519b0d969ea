"""500 concurrent POST /ask calls against one, with a scripted model that takes 1 s."""

import asyncio
import json
import statistics
import sys
import time
from urllib.parse import urlsplit

from harness import ScriptedModel, System

CONCURRENT = 500
ROUNDS = 5
MOST_TIMES_ONE = 3


async def ask(url: str, key: str, number: int) -> None:
    body = json.dumps({"db": "shop", "question": f"How many? ({number})", "caption": False})
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    head = f"POST /ask HTTP/1.1\r\nHost: askq\r\nX-API-Key: {key}\r\nConnection: close\r\n"
    writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
    run = json.loads((await reader.read()).partition(b"\r\n\r\n")[2])
    writer.close()
    assert run.get("state") == "success", run


async def seconds_for(count: int, url: str, key: str) -> float:
    start = time.monotonic()
    await asyncio.gather(*(ask(url, key, number) for number in range(count)))
    return time.monotonic() - start


def main() -> int:
    with ScriptedModel("SELECT count(*) FROM orders", delay=1) as model:
        env = {**model.env, "ASKQ_LLM_CACHE": "off"}
        with System(env=env, http=True) as system:
            system.add_sqlite("shop", "CREATE TABLE orders (id); INSERT INTO orders VALUES (1);")
            one, many = (
                statistics.median(
                    asyncio.run(seconds_for(count, system.url, system.owner_key))
                    for _ in range(ROUNDS)
                )
                for count in (1, CONCURRENT)
            )
    print(f"1 call: {one:.2f} s; {CONCURRENT} at once: {many:.2f} s (medians of {ROUNDS})")
    print(f"ratio {many / one:.2f}; the target is at most {MOST_TIMES_ONE}")
    return int(many / one > MOST_TIMES_ONE)


if __name__ == "__main__":
    sys.exit(main())
