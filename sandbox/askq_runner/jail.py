"""Calls the jail module (sandbox/jail/jail.h), and tells it what Python needs to read."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterable
from typing import Any

SYSTEM_FILES = ("/etc/ld.so.cache", "/usr/share/zoneinfo")


class JailError(Exception):
    """The isolation cannot be had."""


class Terms(ctypes.Structure):
    _fields_ = (
        ("readable", ctypes.POINTER(ctypes.c_char_p)),
        ("memory_bytes", ctypes.c_uint64),
        ("cpu_seconds", ctypes.c_uint64),
        ("file_bytes", ctypes.c_uint64),
        ("uid", ctypes.c_uint32),
        ("last_fd", ctypes.c_int32),
    )


def library_folders() -> set[str]:
    """Python's own, and the C library's, from which a late import loads shared objects."""
    with open("/proc/self/maps") as maps:
        c_library = {os.path.dirname(line.split()[-1]) for line in maps if "/libc.so" in line}
    return {*sys.path, *c_library}


class Jail:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._module = ctypes.CDLL(settings["jail_module"])
        self._module.jail_prepare.restype = ctypes.c_char_p
        self._module.jail_enter.restype = ctypes.c_char_p
        self._terms = Terms(
            memory_bytes=settings["memory_bytes"],
            cpu_seconds=settings["cpu_seconds"],
            file_bytes=settings["file_bytes"],
            uid=settings["uid"],
        )
        self._readable: set[str] = set()
        self.allow_reading([*library_folders(), *SYSTEM_FILES])
        self._check(self._module.jail_prepare())

    def allow_reading(self, paths: Iterable[str]) -> None:
        self._readable.update(paths)
        encoded = [os.fsencode(path) for path in self._readable]
        self._terms.readable = (ctypes.c_char_p * (len(encoded) + 1))(*encoded)

    def enter(self, last_fd: int) -> None:
        """Confines this process, which must be a new fork, to its working folder for good."""
        # When the machine runs out of memory, a block is the first to go.
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as score:
            score.write(b"1000")
        self._terms.last_fd = last_fd
        self._check(self._module.jail_enter(ctypes.byref(self._terms)))

    @staticmethod
    def _check(problem: bytes | None) -> None:
        if problem:
            raise JailError(problem.decode())
