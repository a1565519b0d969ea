"""Workers that join a broker over TCP, as they would from another host."""

import tempfile

from harness import BIN, System, wait_until


def credentials(system, role, env=None):
    """The path of a new credentials file."""
    text = system.run("credentials", "create", role, env=env).check().stdout
    with tempfile.NamedTemporaryFile("w", dir=system.folder, suffix=".json", delete=False) as file:
        file.write(text)
    return file.name


def listening(endpoint, env=None, **options):
    """A system that is not yet up, and has the key with which its broker will listen."""
    system = System(env={"ASKQ_LISTEN": endpoint, **(env or {})}, up=False, **options)
    credentials(system, "client")
    return system


def elsewhere(system, endpoint, credentials_path):
    """Settings for a program that shares nothing with the system but the network."""
    return {
        "ASKQ_HOME": tempfile.mkdtemp(dir=system.folder),
        "ASKQ_LISTEN": None,
        "ASKQ_BROKER": endpoint,
        "ASKQ_CREDENTIALS": credentials_path,
    }


def workers(system):
    return {worker["pid"]: worker for worker in system.status()["workers"]}


def start_worker(system, role, endpoint, env=None, through=()):
    """`through` is a command, by its absolute path, that execs the worker."""
    settings = elsewhere(system, endpoint, credentials(system, role))
    if role == "executor":
        settings["ASKQ_FERNET_KEYS"] = system.key("fernet")
    return system.spawn(*through, BIN / f"askq-{role}", env=settings | (env or {}))


def join(system, role, endpoint, env=None, through=()):
    """Starts a worker, and waits until the broker lists it."""
    process = start_worker(system, role, endpoint, env, through)
    wait_until(lambda: process.pid in workers(system), what=f"the {role} to join", interval=0.2)
    return process
