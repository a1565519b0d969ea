"""How the time to read a schema grows from 100 tables to 1,000.

Each table has eight columns, two keys and 20 rows. The time is the best of three `askq db refresh`.
"""

import time

from harness import Postgres, System

SIZES = (100, 1000)
TARGET = 12


def script(table_count: int) -> str:
    rows = ", ".join(
        f"({i}, {i}, 'name {i}', 'kind {i % 3}', {i}.5, '2024-01-{i:02}', {i % 2}, NULL)"
        for i in range(1, 21)
    )
    return "".join(
        f"CREATE TABLE t{n} (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES t{n // 2},"
        " name TEXT, kind TEXT, price NUMERIC, day DATE, flag INTEGER, note TEXT);"
        f"INSERT INTO t{n} VALUES {rows};\n"
        for n in range(table_count)
    )


def refresh_seconds(system: System, name: str) -> float:
    started = time.perf_counter()
    system.run("db", "refresh", name).check()
    return time.perf_counter() - started


def main() -> None:
    with Postgres() as postgres, System(planners=0) as system:
        for size in SIZES:
            system.add_sqlite(f"sqlite{size}", f"BEGIN; {script(size)} COMMIT")
            system.add(f"postgres{size}", postgres.url(postgres.create_database(script(size))))
        for dialect in ["sqlite", "postgres"]:
            assert len(system.json("db", "show", f"{dialect}{SIZES[1]}")["tables"]) == SIZES[1]
            small, large = (
                min(refresh_seconds(system, f"{dialect}{size}") for _ in range(3)) for size in SIZES
            )
            print(
                f"{dialect}: {SIZES[0]} tables {small * 1000:.0f} ms, "
                f"{SIZES[1]} tables {large * 1000:.0f} ms, "
                f"{large / small:.1f} times (target: at most {TARGET})"
            )


if __name__ == "__main__":
    main()
