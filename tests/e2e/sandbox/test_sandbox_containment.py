"""Each promise of the jail, against files, sockets and processes that the test itself set up.

Every test runs three times: as the current user, as an ordinary user (when that is root), and with
the jail off, where it must report a breach. askq lies in a private folder, and the targets are open
to all users, so that only the jail protects them.
"""

import functools
import os
import platform
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from sandbox_driver import Sandbox, children_of, status

from harness import BUILD

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}
SECRET = "a-secret-that-the-test-made"
LIMITS = {
    "sandbox_memory_mb": 900,
    "sandbox_cpu": 1,
    "sandbox_print_kb": 16,
    "sandbox_output_mb": 1,
    "sandbox_folder_mb": 4,
    "sandbox_files": 30,
    "sandbox_artifacts": 3,
    "sandbox_artifact_mb": 1,
}
PRELUDE = """
import ctypes, errno, fcntl, mmap, os, resource, signal, socket, sys, time
libc = ctypes.CDLL(None, use_errno=True)
def c(outcome):
    if outcome < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
"""


class BreachError(AssertionError):
    pass


def holds(condition, detail=None):
    if not condition:
        raise BreachError(detail)


def promise(test):
    @functools.wraps(test)
    def with_control(sandbox, **fixtures):
        if sandbox.is_jailed:
            test(sandbox, **fixtures)
        else:
            with pytest.raises(BreachError):
                test(sandbox, **fixtures)
        assert sandbox.value("result = 'alive'") == "alive"

    return with_control


def install_privately(folder, owner):
    for part in ("bin/askq-sandbox", "lib/askq/jail.so"):
        (folder / part).parent.mkdir(parents=True)
        shutil.copy(BUILD / part, folder / part)
    shutil.copytree(BUILD / "share/askq/askq_runner", folder / "share/askq/askq_runner")
    for path in (folder, *folder.rglob("*")):
        os.chown(path, owner, -1)


@pytest.fixture(scope="module", params=["current user", "ordinary user", "jail off"])
def sandbox(request):
    ordinary, off = request.param == "ordinary user", request.param == "jail off"
    if ordinary and not IS_ROOT:
        pytest.skip("the current user is an ordinary one")
    if off and "ASKQ_TESTS:BOOL=ON" not in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("only a test build can turn the jail off")
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as inherited:
        private = Path(name)
        install_privately(private, NOBODY if ordinary else -1)
        inherited.write(SECRET.encode())
        inherited.flush()
        env = {"LEFT_IN_THE_ENVIRONMENT": SECRET, "ASKQ_TEST_JAIL_OFF": "1" if off else None}
        popen = {"pass_fds": [inherited.fileno()], **(AS_NOBODY if ordinary else {})}
        home = {"home": private / "home", "sandbox_cache": None}
        with Sandbox(private / "bin/askq-sandbox", env, popen, **home, **LIMITS) as started:
            started.is_jailed = not off
            started.private = private
            yield started


@pytest.fixture
def outside():
    """A folder with one file, both open to everyone and owned by the jail's user."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "file").write_text(SECRET)
        (folder / "empty").mkdir()
        for path in (folder, *folder.iterdir()):
            path.chmod(0o777)
            os.chown(path, NOBODY if IS_ROOT else -1, -1)
        yield folder


@pytest.fixture
def victim():
    """A process of the jail's own user."""
    with subprocess.Popen(["sleep", "600"], env={"KEY": SECRET}, cwd="/", **AS_NOBODY) as process:
        yield process
        process.kill()


def attempt(sandbox, code, **values):
    names = "".join(f"{name} = {value!r}\n" for name, value in values.items())
    return sandbox.run(PRELUDE + names + code)


def is_refused(sandbox, code, **values):
    done = attempt(sandbox, code, **values)
    holds(done.error, "the operation succeeded")
    assert "The sandbox has no network" in done.error or "cross-device" in done.error, done.error


def snapshot(folder):
    fields = ("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_nlink")
    return {
        p: [getattr(p.lstat(), field) for field in fields] for p in (folder, *folder.rglob("*"))
    }


FILE_OPERATIONS = {
    "read": "open(file).read()",
    "read with pandas": "pd.read_csv(file)",
    "read through dots": "open(os.path.relpath(file)).read()",
    "read through proc": "open('/proc/self/root' + file).read()",
    "list": "os.listdir(folder)",
    "append": "open(file, 'a').write('x')",
    "create": "open(folder + '/new', 'w')",
    "make a folder": "os.mkdir(folder + '/new')",
    "remove a folder": "os.rmdir(folder + '/empty')",
    "truncate": "os.truncate(file, 0)",
    "truncate by opening": "os.open(file, os.O_RDONLY | os.O_TRUNC)",
    "truncate with no access mode": "os.open(file, 3 | os.O_TRUNC)",
    "delete": "c(libc.unlink(file.encode()))",
    "delete from Python": "os.remove(file)",
    "move in": "os.rename(file, 'taken.txt')",
    "hard link": "os.link(file, 'linked.txt')",
    "symbolic link": "os.symlink(file, 'linked.txt')",
    "change the mode": "os.chmod(file, 0o700)",
    "change the owner": "os.chown(file, -1, os.getgid())",
    "change the time": "os.utime(file, (0, 0))",
    "watch": "c(libc.inotify_add_watch(c(fd := libc.inotify_init()) or fd, file.encode(), 2))",
}


@pytest.mark.parametrize("operation", FILE_OPERATIONS)
@promise
def test_files_outside_are_out_of_reach(sandbox, outside, operation):
    before = snapshot(outside)
    is_refused(sandbox, FILE_OPERATIONS[operation], folder=str(outside), file=f"{outside}/file")
    assert snapshot(outside) == before


@promise
def test_askq_and_its_home_are_out_of_reach(sandbox):
    key = sandbox.private / "home/owner.key"
    sandbox.value("result = 'the home exists once the worker is up'")
    key.write_text(SECRET)
    is_refused(sandbox, "open(key).read()", key=str(key))
    is_refused(sandbox, "open(own)", own=f"{sandbox.private}/share/askq/askq_runner/jail.py")


ESCAPES_FROM_LIMITS = {
    "a file with no name": "os.open('.', os.O_TMPFILE | os.O_RDWR)",
    "unlinking an open file": "f = open('a', 'w'); c(libc.unlink(b'a'))",
    "renaming over an open file": "f = open('a', 'w'); open('b', 'w'); c(libc.rename(b'b', b'a'))",
    "reserving space": "f = open('a', 'w'); c(libc.fallocate(f.fileno(), 1, 0, 4096))",
    "a file in memory": "c(libc.memfd_create(b'x', 0))",
    "shared memory": "mmap.mmap(-1, 4096)",
    "a named pipe": "os.mkfifo('pipe')",
    "changing a limit": "c(libc.setrlimit(resource.RLIMIT_CORE, (ctypes.c_ulong * 2)(0, 0)))",
    "truncating without write access": "open('a', 'w'); os.open('a', os.O_RDONLY | os.O_TRUNC)",
    "locking a file": "fcntl.flock(open('a', 'w'), fcntl.LOCK_EX)",
    "a new process": "os.fork() or os._exit(0)",
    "a new thread": "import threading; threading.Thread(target=int).start()",
    "leaving the process group": "os.setsid()",
    "outliving the parent": "c(libc.prctl(1, 0, 0, 0, 0))",
}


@pytest.mark.parametrize("escape", ESCAPES_FROM_LIMITS)
@promise
def test_no_way_around_the_limits(sandbox, escape):
    is_refused(sandbox, ESCAPES_FROM_LIMITS[escape])


@pytest.mark.parametrize(
    "call", ["os.system(script)", "os.execv(script, [script])", "subprocess.run(script)"]
)
@promise
def test_no_program_starts(sandbox, outside, call):
    script = outside / "script"
    script.write_text(f"#!/bin/sh\n: > {outside}/ran\n")
    script.chmod(0o755)
    attempt(sandbox, f"import subprocess; {call}", script=str(script))
    holds(not (outside / "ran").exists())


@pytest.mark.parametrize("kind", ["tcp", "udp", "unix", "abstract"])
@promise
def test_no_network(sandbox, outside, kind):
    family = socket.AF_INET if kind in ("tcp", "udp") else socket.AF_UNIX
    style = socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM
    address = {"unix": f"{outside}/socket", "abstract": f"\0{outside}"}.get(kind, ("127.0.0.1", 0))
    with socket.socket(family, style) as listener:
        listener.bind(address)
        listener.setblocking(False)
        if kind == "unix":
            os.chmod(address, 0o777)
        if kind != "udp":
            listener.listen()
        code = f"s = socket.socket({int(family)}, {int(style)}); s.connect(address); s.send(b'x')"
        is_refused(sandbox, code, address=listener.getsockname())
        with pytest.raises(BlockingIOError):
            listener.recv(1) if kind == "udp" else listener.accept()


PROCESS_OPERATIONS = {
    "signal": "os.kill(pid, signal.SIGTERM)",
    "signal by descriptor": "c(libc.pidfd_send_signal(libc.pidfd_open(pid, 0), 15, None, 0))",
    "signal by SIGIO": "fcntl.fcntl(1, fcntl.F_SETOWN, pid)",
    "environment": "open(f'/proc/{pid}/environ').read()",
    "command line": "open(f'/proc/{pid}/cmdline').read()",
    "working folder": "os.readlink(f'/proc/{pid}/cwd')",
    "descriptors": "os.listdir(f'/proc/{pid}/fd')",
    "processor time": "time.clock_gettime((~pid << 3) | 2)",
    "priority": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "affinity": "os.sched_getaffinity(pid)",
    "limits": "c(libc.prlimit(pid, 0, None, (ctypes.c_ulong * 2)()))",
}


@pytest.mark.parametrize("operation", PROCESS_OPERATIONS)
@promise
def test_other_processes_are_out_of_reach(sandbox, victim, operation):
    if not sandbox.is_jailed and IS_ROOT:
        # In a container, root may lack the right to look at another user's process.
        attempt_as = f"os.setgid({NOBODY}); os.chmod('.', 0o777); os.setuid({NOBODY})\n"
    else:
        attempt_as = ""
    is_refused(sandbox, attempt_as + PROCESS_OPERATIONS[operation], pid=victim.pid)
    assert victim.poll() is None


@pytest.mark.skipif(platform.machine() != "x86_64", reason="x32 is particular to x86-64")
@promise
def test_another_system_call_table_is_fatal(sandbox):
    done = attempt(sandbox, "libc.syscall(0x40000000 | 39)")
    holds(done.error and "Bad system call" in done.error, done.error)


@promise
def test_no_secret_is_inherited(sandbox):
    code = """
strings = ctypes.POINTER(ctypes.c_char_p).in_dll(libc, 'environ')
print(os.environ, [entry for entry in iter(iter(strings).__next__, None)], sys.orig_argv)
"""
    holds(SECRET not in attempt(sandbox, code).check().stdout)
    assert SECRET.encode() not in Path(f"/proc/{sandbox.server_pid}/environ").read_bytes()


@promise
def test_no_descriptor_is_inherited(sandbox):
    code = """
import stat
for fd in range(1024):
    try:
        print(fd, stat.filemode(os.fstat(fd).st_mode)[0])
    except OSError:
        pass
"""
    found = attempt(sandbox, code).check().stdout.splitlines()
    holds(found == ["0 c", "1 p", "2 p", "3 p", "4 p"], found)
    held = [os.readlink(fd) for fd in Path(f"/proc/{sandbox.server_pid}/fd").iterdir()]
    assert sum(target.startswith("socket:") for target in held) == 1


def hold_a_jail(sandbox):
    """Starts a block that waits, and returns its lease and the file that holds its pid."""
    code = "import os, time\nopen('a', 'w').write(str(os.getpid()))\nos.rename('a', 'pid')\n"
    return sandbox.start(code + "time.sleep(600)"), sandbox.wait_for_file("pid")


def release(sandbox, lease, path):
    sandbox.cancel(lease)
    sandbox.wait(lease)
    sandbox.pump(lambda: not path.parent.exists())


@promise
def test_no_privilege(sandbox):
    lease, path = hold_a_jail(sandbox)
    fields = status(path.read_text())
    assert int(path.read_text()) in children_of(sandbox.server_pid)
    release(sandbox, lease, path)
    holds(fields["NoNewPrivs"] == "1" and fields["Seccomp"] == "2")
    holds(int(fields["Seccomp_filters"]) > int(status(os.getpid())["Seccomp_filters"]))
    holds({int(fields[name], 16) for name in ("CapInh", "CapPrm", "CapEff", "CapAmb")} == {0})
    holds("0" not in fields["Uid"].split())


@promise
def test_a_running_block_is_out_of_reach(sandbox):
    lease, path = hold_a_jail(sandbox)
    try:
        is_refused(sandbox, "open(path).read()", path=str(path))
        is_refused(sandbox, "os.listdir('..')")
    finally:
        release(sandbox, lease, path)


@promise
def test_nothing_of_an_earlier_run(sandbox):
    leave = """
pd.left = os.environ['LEFT'] = 'x'
open('own.txt', 'w').close()
print(os.getpid(), os.getcwd(), np.random.random(), __import__('random').random())
try:
    open('../shared', 'w').close()
except OSError:
    pass
"""
    first = attempt(sandbox, leave).check().stdout.split()
    look = """
print(hasattr(pd, 'left'), 'LEFT' in os.environ, os.listdir(), os.path.exists('../shared'))
"""
    found = attempt(sandbox, look).check().stdout.strip()
    second = attempt(sandbox, leave).check().stdout.split()
    assert not set(first) & set(second)
    sandbox.pump(lambda: not os.path.exists(first[1]))
    holds(found == "False False [] False", found)


def fill(files, size):
    return f"for n in range({files}): open(f'{{n}}.bin', 'wb').write(bytes({size}))\n"


KEEP_OPEN = """
import tempfile
held = [tempfile.TemporaryFile() for _ in range(8)]
for file in held: file.write(bytes(1 << 20))
"""
LIMIT_CASES = {
    "memory": ("np.empty(1 << 30, 'u1')", "memory limit of 900 MiB"),
    "processor time": ("while time.process_time() < 1.3: pass", "1 s of processor time"),
    "printing": ("print('x' * 20000)", "printed more than 16 KiB"),
    "raw printing": ("os.write(2, bytes(20000))", "printed more than 16 KiB"),
    "one large file": (fill(1, 5 << 20), "more than 4 MiB to its folder"),
    "many middling files": (fill(5, 1 << 20), "more than 4 MiB to its folder"),
    "deleted files": (KEEP_OPEN, "more than 4 MiB to its folder"),
    "many files": (fill(40, 0), "more than 30 files"),
    "many artifacts": (fill(4, 1).replace(".bin", ".txt"), "more than 3 charts and files"),
    "a large artifact": (fill(1, 2 << 20).replace(".bin", ".txt"), "0.txt is larger than 1 MiB"),
    "open files": ("held = [open(os.devnull) for _ in range(200)]", "Too many open files"),
}


@pytest.mark.parametrize("limit", LIMIT_CASES)
@promise
def test_each_limit_has_its_message(sandbox, limit):
    code, message = LIMIT_CASES[limit]
    done = attempt(sandbox, code)
    holds(done.error, "the block succeeded")
    assert message in done.error
    assert done.head["error"]["kind"] == "sandbox_failed"


@promise
def test_outputs_are_bounded(sandbox):
    error = sandbox.result("result = 'x' * (2 << 20)").error
    holds(error and "outputs are larger than 1 MiB" in error, error)


@promise
def test_a_block_is_killed_while_it_fills_its_folder(sandbox):
    code = PRELUDE + fill(5, 1 << 20) + "time.sleep(600)"
    done = sandbox.run(code, timeout_ms=60000 if sandbox.is_jailed else 200)
    holds("to its folder" in done.error, done.error)
