"""What the tests of model providers share. Their systems start with no planner."""

from contextlib import contextmanager

from harness import Reply, wait_until
from harness.system import end


@contextmanager
def planners(system, count=1, **settings):
    """Planners with these settings. The model's URL is the scripted one unless it is given."""
    env = {
        name if name.isupper() else f"ASKQ_{name.upper()}": value
        for name, value in settings.items()
    }
    started = [system.spawn("askq-planner", env=env) for _ in range(count)]
    try:
        wait_until(
            lambda: [w["role"] for w in system.status()["workers"]].count("planner") == count
        )
        yield
    finally:
        for process in started:
            end(process)


def error(status, headers=None, **fields):
    return Reply(status=status, headers=headers or {}, body={"error": fields})


def doctor(system):
    """The planner's checks, by name."""
    checks = system.run("doctor", "--json").json["checks"]
    return {check["name"].removeprefix("planner, "): check for check in checks}
