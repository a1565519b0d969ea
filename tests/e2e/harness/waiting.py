"""Conditions and ports, for tests that share a loaded machine."""

import socket
import time
from contextlib import suppress

# Below the ports that the kernel hands out by itself.
PORTS = iter(range(21000, 32768))


def wait_until(condition, timeout=60, what=None, interval=0.05):
    """Returns the first true value of `condition()`, or fails after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what or condition}")
        time.sleep(interval)
    return value


def free_port():
    """A port that stays the caller's, however late it binds it and across a server's restart."""
    for port in PORTS:
        with suppress(OSError), socket.socket(socket.AF_UNIX) as claim, socket.socket() as probe:
            claim.bind(f"\0askq-test-port-{port}")
            probe.bind(("127.0.0.1", port))
            claim.detach()  # so other test processes pass it over until this one ends
            return port
    raise AssertionError("no port is left")
