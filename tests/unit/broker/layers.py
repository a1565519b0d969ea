"""Checks that the broker's folders build on each other in one order, with no circle of files.

Usage: layers.py OBJECT_FILE...
"""

import graphlib
import re
import subprocess
import sys
from pathlib import Path

BROKER = Path(__file__).resolve().parents[3] / "broker"
# Each may include those before it.
ORDER = [
    *["base", "calendar", "store", "calls", "accounts", "queue", "sources", "runs"],
    *["deliveries", "saved", "schedules", "core", "server"],
]


def includes():
    pattern = re.compile(r'^#include "broker/(.*)"', re.MULTILINE)
    return {
        str(path.relative_to(BROKER)): set(pattern.findall(path.read_text()))
        for path in BROKER.glob("*/**/*.[ch]")
    }


def may_include(file, header):
    own, other = file.split("/")[0], header.split("/")[0]
    if file.startswith("runs/logic/"):
        return header.startswith(("runs/logic/", "base/"))
    for shell in "store/redis/", "store/results/":
        if header.startswith(shell):
            return file.startswith((shell, "server/"))
    is_private = header.endswith(("/state.h", "/lanes.h"))
    return own == other or (ORDER.index(other) < ORDER.index(own) and not is_private)


def uses(object_files):
    """For each object file, those whose functions or data it needs."""
    listing = subprocess.check_output(["nm", "-g", "-P", "-A", *object_files], text=True)
    symbols = re.findall(r"\.dir/(.*)\.o: (\S+) (\S)", listing)
    homes = {name: file for file, name, kind in symbols if kind != "U"}
    needs = {file: set() for file, _, _ in symbols}
    for file, name, kind in symbols:
        if kind == "U" and name in homes:
            needs[file].add(homes[name])
    return needs


def main():
    included = includes()
    wrong = [
        f"{file} may not include {header}"
        for file, headers in included.items()
        for header in headers
        if not may_include(file, header)
    ]
    used = uses(sys.argv[1:])
    assert any(used.values()), "nm found no file that uses another"
    for graph in included, used:
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            wrong.append("a circle: " + " <- ".join(error.args[1]))
    sys.exit("\n".join(wrong) or None)


if __name__ == "__main__":
    main()
