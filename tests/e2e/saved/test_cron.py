"""askq's due times beside croniter's, across the changes of daylight saving."""

import random
import subprocess
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from croniter import croniter

from harness import BUILD

# Shortly before a change. Santiago's skips midnight, and Lord Howe's is of half an hour.
CHANGES = {
    "Europe/Paris": ["2026-03-28T20:00", "2026-10-24T20:00"],
    "America/New_York": ["2026-03-08T02:00", "2026-11-01T01:00"],
    "America/Santiago": ["2026-04-04T22:00", "2026-09-05T23:00"],
    "Australia/Lord_Howe": ["2026-04-04T10:00", "2026-10-03T10:00"],
    "Asia/Kathmandu": ["2027-12-31T00:00"],
    "UTC": ["2028-02-27T00:00"],
}
FIELDS = [
    ["*/20", "0", "30", "15,45", "10-50/20", "59"],
    ["*", "*", "0", "1", "2", "1-3", "*/2", "23", "9-17/4"],
    ["*", "*", "*", "1", "L", "8,29", "1-7", "*/10"],
    ["*", "*", "*", "mar-nov", "2,4,10", "*/3"],
    ["*", "*", "*", "0", "7", "mon-fri", "SAT,sun", "*/2"],
]
COUNT = 12


def due_times(cases):
    lines = "".join(f"{zone} {start} {COUNT} {cron}\n" for zone, start, cron in cases)
    output = subprocess.check_output([BUILD / "tests/due_times"], input=lines, text=True)
    return [[int(time) for time in line.split()] for line in output.splitlines()]


def instant(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def by_croniter(zone, start, cron):
    """Less the second pass through a named hour, which would send one report twice."""
    times = croniter(cron, datetime.fromtimestamp(start, ZoneInfo(zone)))
    found = []
    while len(found) < COUNT:
        time = times.get_next(float)
        is_repeat = datetime.fromtimestamp(time, ZoneInfo(zone)).fold
        if not is_repeat or cron.split()[1] == "*":
            found.append(int(time))
    return found


def test_due_times_are_croniters():
    chance = random.Random(5)
    cases = [
        (zone, instant(start) + chance.randrange(7200), " ".join(map(chance.choice, FIELDS)))
        for zone, starts in CHANGES.items()
        for start in starts
        for _ in range(60)
    ]
    cases += [
        (zone, instant(start), f"{minute} {hour} * * *")
        for zone, starts in CHANGES.items()
        for start in starts
        for minute in FIELDS[0]
        for hour in set(FIELDS[1])
    ]
    ours = due_times(cases)
    assert [
        case for case, times in zip(cases, ours, strict=True) if times != by_croniter(*case)
    ] == []


def test_a_daily_time_is_due_once_on_every_day_of_a_year():
    for zone in CHANGES:
        for cron in "30 2 * * *", "0 0 * * *", "45 1 * * *", "30 23 * * *":
            starts = range(instant("2026-01-01T12:00"), instant("2027-01-01T00:00"), 10 * 86400)
            for times in due_times([(zone, start, cron) for start in starts]):
                days = [datetime.fromtimestamp(time, ZoneInfo(zone)).date() for time in times]
                assert days == [days[0] + timedelta(n) for n in range(COUNT)], (zone, cron)
