"""What the command's tests share: a small database, plans and a terminal."""

import fcntl
import json
import os
import pty
import re
import select
import struct
import termios
from contextlib import suppress

SHOP = """
CREATE TABLE regions (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, region_id INTEGER REFERENCES regions, day TEXT,
                     total INTEGER);
INSERT INTO regions VALUES (1, 'north'), (2, 'south');
INSERT INTO orders VALUES (1, 1, '2024-01-01', 5), (2, 1, '2024-01-02', 7),
                          (3, 2, '2024-01-05', 7);
"""
BY_REGION = (
    "SELECT name, sum(total) AS total FROM orders JOIN regions ON regions.id = region_id GROUP BY 1"
)
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def counting(rows):
    return (
        f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {rows}) "
        "SELECT i FROM n"
    )


def query_block(name, sql):
    return {"type": "sql", "id": name, "sql": sql, "output_var": name}


def plan_of(*blocks):
    return {"version": "1", "blocks": list(blocks)}


def python_plan(code):
    python = {"type": "sandbox", "id": "a1", "inputs": ["totals"], "outputs": ["result"]}
    return plan_of(query_block("totals", BY_REGION), {**python, "code": code})


def rows(system, *arguments, **options):
    return system.run(*arguments, "--json", **options).check().json["answer"]["rows"]


def pids(system):
    """The processes of `askq up`, by name."""
    listed = json.loads((system.home / "run/processes.json").read_text())
    return {entry["name"]: entry["pid"] for entry in listed}


class Terminal:
    """A command on a terminal of its own."""

    def __init__(self, system, *arguments, columns=80):
        self._screen, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        streams = {"stdin": child, "stdout": child, "stderr": child}
        self.process = system.spawn("askq", *arguments, start_new_session=True, **streams)
        os.close(child)
        self._bytes = b""

    @property
    def raw(self):
        return self._bytes.decode(errors="replace")

    @property
    def text(self):
        """What stays on the screen: no colours, and no progress line."""
        lines = re.sub(r"\x1b\[[0-9;]*m", "", self.raw).split("\r\n")
        return "\n".join(line.split("\r\x1b[K")[-1] for line in lines)

    def _read(self):
        assert select.select([self._screen], [], [], 60)[0], f"silent after: {self.raw}"
        self._bytes += os.read(self._screen, 65536)

    def expect(self, text):
        while text not in self.raw:
            self._read()

    def type(self, text):
        os.write(self._screen, text.encode())

    def finish(self):
        """Reads to the end, and returns the exit status."""
        with suppress(OSError):
            while True:
                self._read()
        os.close(self._screen)
        return self.process.wait(60)
