"""The fork server: loads the libraries once, then forks a jail for each request of the worker.

Standard input is a socket to the worker (sandbox/fork_server.c). Blocks and their data go straight
to the jails, so nothing of one run is in the memory that the next inherits.
"""

import fcntl
import importlib.util
import json
import logging
import os
import select
import signal
import socket
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from . import deletion
from .jail import Jail, JailError

PACKAGES = ("numpy", "pandas", "matplotlib", "msgpack")
# Landlock binds one thread, and a jail can start no other.
ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS")
JOB_FD, REPLY_FD = 3, 4
ROOM_MIN_BYTES = 32 << 20


def find_packages() -> list[str]:
    folders = []
    for name in PACKAGES:
        found = importlib.util.find_spec(name)
        if not found or not found.origin:
            raise JailError(f"{sys.executable} lacks the package {name}: install python3-{name}")
        folders.append(os.path.dirname(found.origin))
    return folders


def check_confinement(packages: list[str]) -> None:
    """Runs inside a trial jail."""
    for folder in packages:
        if not os.access(folder, os.R_OK):
            raise JailError(f"user {os.getuid()} (setting sandbox_uid) cannot read {folder}")


def check_control(pid: int, folder: str) -> str:
    """A root with only some capabilities can make a jail that it cannot then control."""
    try:
        os.kill(pid, 0)
        os.listdir(folder)
    except PermissionError:
        return "as root, the sandbox needs CAP_KILL and CAP_DAC_OVERRIDE, or no capability at all"
    return ""


def check_room(limit: int) -> None:
    with open("/proc/self/statm") as sizes:
        needed = int(sizes.read().split()[0]) * os.sysconf("SC_PAGE_SIZE") + ROOM_MIN_BYTES
    if limit < needed:
        raise JailError(f"the setting sandbox_memory_mb must be at least {(needed >> 20) + 1}")


def try_jail(jail: Jail, scratch: str) -> None:
    packages = find_packages()
    folder = os.path.join(scratch, "trial")
    os.mkdir(folder, 0o700)
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.chdir(folder)
            jail.enter(writing)
            check_confinement(packages)
        except (JailError, OSError) as error:
            os.write(writing, str(error).encode())
        os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        problem = pipe.read()
    problem = problem or check_control(pid, folder)
    _, status = os.waitpid(pid, 0)
    os.rmdir(folder)
    if problem or status:
        raise JailError(problem or f"a trial jail ended with wait status {status}")


def arrange_descriptors(pipes: list[int]) -> None:
    printed, job, reply = (fcntl.fcntl(fd, fcntl.F_DUPFD, REPLY_FD + 1) for fd in pipes)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for target, source in ((1, printed), (2, printed), (JOB_FD, job), (REPLY_FD, reply)):
        os.dup2(source, target)
    for fd in (printed, job, reply):
        os.close(fd)


class Server:
    def __init__(self, worker: socket.socket, settings: dict[str, Any]) -> None:
        self.worker = worker
        self.settings = settings
        self.jail = Jail(settings)
        self.children: dict[str, int] = {}
        self.run_job: Callable[[int, int], None] | None = None

    def load_libraries(self) -> Callable[[int, int], None]:
        os.environ.update(dict.fromkeys(ONE_THREAD, "1"), MPLBACKEND="agg")
        os.environ.update(MPLCONFIGDIR=self.settings["cache"], TMPDIR=self.settings["scratch"])
        logging.getLogger("matplotlib").setLevel(logging.CRITICAL)
        deletion.install()
        try:
            from . import warm_up

            self.jail.allow_reading(warm_up.prepare())
        except Exception as error:
            raise JailError(f"{sys.executable} cannot load its libraries: {error!r}") from error
        check_room(self.settings["memory_bytes"])
        return warm_up.serve_one_job

    def become_jail(self, folder: int, pipes: list[int]) -> NoReturn:
        try:
            signal.set_wakeup_fd(-1)
            os.fchdir(folder)
            arrange_descriptors(pipes)
            self.jail.enter(REPLY_FD)
            deletion.set_folder(os.getcwd())
            assert self.run_job
            self.run_job(JOB_FD, REPLY_FD)
            os._exit(0)
        except BaseException as error:
            os.write(2, f"{error!r}\n".encode())
        finally:
            os._exit(1)

    def fork(self, name: str, descriptors: list[int]) -> None:
        self.run_job = self.run_job or self.load_libraries()
        pid = os.fork()
        if pid == 0:
            self.become_jail(descriptors[0], descriptors[1:])
        for fd in descriptors:
            os.close(fd)
        self.children[name] = pid
        report(self.worker, event="forked", name=name)

    def reap(self) -> None:
        for name, pid in list(self.children.items()):
            ended, status, usage = os.wait4(pid, os.WNOHANG)
            if ended:
                del self.children[name]
                cpu_ms = round((usage.ru_utime + usage.ru_stime) * 1000)
                report(self.worker, event="exited", name=name, status=status, cpu_ms=cpu_ms)

    def obey(self) -> None:
        request, descriptors, _, _ = socket.recv_fds(self.worker, 256, 4)
        if not request:
            raise ConnectionResetError
        verb, name = request.decode().split()
        if verb == "fork":
            self.fork(name, descriptors)
        elif name in self.children:
            os.kill(self.children[name], signal.SIGKILL)

    def serve(self) -> NoReturn:
        signals, wake = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            ready, _, _ = select.select([self.worker.fileno(), signals], [], [])
            if signals in ready:
                os.read(signals, 4096)
                self.reap()
            if self.worker.fileno() in ready:
                self.obey()

    def clean_up(self) -> None:
        """For when the worker was killed, and could not."""
        import shutil

        for pid in self.children.values():
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        shutil.rmtree(self.settings["scratch"], ignore_errors=True)


def report(worker: socket.socket, **event: object) -> None:
    worker.send(json.dumps(event).encode())


def main(configuration: str) -> NoReturn:
    # The worker decides when to stop, so that its blocks can finish while it drains.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    worker = socket.socket(fileno=0)
    settings = json.loads(configuration)
    del sys.argv[1:]
    try:
        server = Server(worker, settings)
        try_jail(server.jail, settings["scratch"])
        report(worker, event="ready")
        server.serve()
    except ConnectionError:
        server.clean_up()
    except JailError as error:
        report(worker, event="refused", reason=str(error)[:500])
        # Closing a socket that has unread requests would discard the reason.
        while worker.recv(256):
            pass
    os._exit(1)
