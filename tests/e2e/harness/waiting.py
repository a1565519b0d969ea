"""Conditions and ports, for tests that share a loaded machine."""

import socket
import time


def wait_until(condition, timeout=60, what=None, interval=0.05):
    """Returns the first true value of `condition()`, or fails after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what or condition}")
        time.sleep(interval)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
