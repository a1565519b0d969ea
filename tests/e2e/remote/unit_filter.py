"""Usage: unit_filter.py PROGRAM [ARGUMENT...]

Runs a program under the system call and address family filters of the systemd units, where there
is no systemd to start them."""

import ctypes
import errno
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

HARDENING = Path(__file__).parents[3] / "deploy/systemd/askq-.service.d/hardening.conf"
ALLOW, FAIL_WITH, IS_EQUAL = 0x7FFF0000, 0x00050000, 4

seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p


class Comparison(ctypes.Structure):
    _fields_ = [
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("values", ctypes.c_uint64 * 2),
    ]


def listed(directive):
    return " ".join(re.findall(rf"^{directive}=(.*)", HARDENING.read_text(), re.MULTILINE)).split()


def expand(names):
    for name in names:
        if name.startswith("@"):
            group = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
            yield from expand(re.findall(r"^ +([@\w-]+)$", group, re.MULTILINE))
        else:
            yield name


def load(otherwise, rules):
    context = ctypes.c_void_p(seccomp.seccomp_init(otherwise))
    for action, call, comparison in rules:
        number = seccomp.seccomp_syscall_resolve_name(call.encode())
        # As in systemd, a call that this architecture lacks is passed over.
        seccomp.seccomp_rule_add_array(context, action, number, bool(comparison), comparison)
    assert seccomp.seccomp_load(context) == 0


def refusal_of(family):
    comparison = Comparison(0, IS_EQUAL, (family, 0))
    return FAIL_WITH | errno.EAFNOSUPPORT, "socket", ctypes.byref(comparison)


if __name__ == "__main__":
    calls = set(expand(listed("SystemCallFilter")))
    families = listed("RestrictAddressFamilies")
    load(ALLOW, [refusal_of(other) for other in socket.AddressFamily if other.name not in families])
    load(FAIL_WITH | errno.EPERM, [(ALLOW, call, None) for call in calls])
    os.execv(sys.argv[1], sys.argv[1:])
