"""Hosts in network namespaces, joined by a wire that delays packets and can be cut.

The wire is a pair of TUN devices with a thread between them, since not every kernel has netem."""

import ctypes
import fcntl
import os
import select
import shutil
import struct
import subprocess
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor

IP = shutil.which("ip", path="/usr/sbin:/sbin:/usr/bin:/bin") or "ip"
CLONE_NEWNET, TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x40000000, 0x400454CA, 0x1, 0x1000


class Host:
    """Making one raises OSError or CalledProcessError without the privilege."""

    def __init__(self, name):
        self.name = f"askq-{os.getpid()}-{name}"
        self.exec = [IP, "netns", "exec", self.name]
        subprocess.run([IP, "netns", "add", self.name], check=True, capture_output=True)

    def close(self):
        subprocess.run([IP, "netns", "delete", self.name], check=True)

    def plug(self, address):
        """The descriptor behind the host's one network device."""
        # A namespace is entered by one thread, which then ends.
        with ThreadPoolExecutor(1) as thread:
            device = thread.submit(self._make_device).result()
        for command in (f"address add {address}/24 dev wire", "link set wire up", "link set lo up"):
            subprocess.run([IP, "-n", self.name, *command.split()], check=True)
        return device

    def _make_device(self):
        with open(f"/run/netns/{self.name}") as namespace:
            if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET) != 0:
                raise OSError(ctypes.get_errno(), "cannot enter the namespace")
        device = os.open("/dev/net/tun", os.O_RDWR | os.O_CLOEXEC)
        fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", b"wire", IFF_TUN | IFF_NO_PI))
        return device


class Wire:
    def __init__(self, left, right, delay):
        self.is_cut = False
        self._other_end = {left: right, right: left}
        self._delay = delay
        self._closed = False
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def close(self):
        self._closed = True
        self._thread.join()
        for end in self._other_end:
            os.close(end)

    def _carry(self):
        in_flight = deque()
        while not self._closed:
            wait = max(in_flight[0][0] - time.monotonic(), 0) if in_flight else 0.1
            for end in select.select(list(self._other_end), [], [], wait)[0]:
                due = time.monotonic() + self._delay
                in_flight.append((due, self._other_end[end], os.read(end, 65536)))
            while in_flight and in_flight[0][0] <= time.monotonic():
                _, end, packet = in_flight.popleft()
                if not self.is_cut:
                    os.write(end, packet)
