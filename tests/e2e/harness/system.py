"""A whole askq, started by `askq up` in a temporary home."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from .paths import BIN
from .waiting import free_port

COMMAND_TIMEOUT_S = 120
# GCC's UBSan ignores log_path when ASan is linked too, so its reports are found in the output.
UBSAN_REPORT = re.compile(r"^\S+:\d+:\d+: runtime error: .*$", re.MULTILINE)


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout.strip(), f"no output; exit status {self.status}: {self.stderr}"
        return json.loads(self.stdout)

    def check(self):
        assert self.status == 0, f"exit status {self.status}: {self.stderr}{self.stdout[:2000]}"
        return self


class System:
    """Use it in a `with`, or call `stop`.

    `env` holds settings for every command. `http` is True for a gateway on a free port, or
    HOST:PORT. With `up=False` there is only the home, for programs that a test starts itself.
    Sandboxes are off unless asked for, since each imports pandas. Set `programs` to run those of
    another build."""

    def __init__(self, env=None, planners=1, executors=1, sandboxes=0, http=False, up=True):
        self.programs = BIN
        self.folder = Path(tempfile.mkdtemp(prefix="askq-"))
        # A process that has dropped root must still be able to leave a report.
        self.folder.chmod(0o755)
        self._reports = self.folder / "reports"
        self._reports.mkdir()
        self._reports.chmod(0o1777)
        self.env = {**self._base_environment(), **(env or {})}
        self.home = Path(self.env["ASKQ_HOME"])
        self.broker = f"ipc://{self.home}/run/broker.sock"
        self.redis_socket = self.home / "run/redis.sock"
        self._counts = ["--planners", planners, "--executors", executors, "--sandboxes", sandboxes]
        self._http = f"127.0.0.1:{free_port()}" if http is True else http or "off"
        self._spawned = []
        self._errors = []
        if up:
            try:
                self.up()
            except BaseException:
                self.stop()
                raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def _base_environment(self):
        log_path = f"log_path={self._reports}/report"
        return {
            "PATH": f"{BIN}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            "ASKQ_HOME": str(self.folder / "home"),
            "ASAN_OPTIONS": log_path,
            "UBSAN_OPTIONS": f"{log_path}:print_stacktrace=1",
        }

    def environment(self, env=None, key=None):
        """The system's environment with `env` on top, where None removes a variable."""
        merged = {**self.env, **({"ASKQ_KEY": key} if key else {}), **(env or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    @property
    def url(self):
        """The gateway's base URL."""
        return (self.home / "run/gateway.url").read_text().strip().rstrip("/")

    @property
    def owner_key(self):
        return self.key("owner")

    def key(self, name):
        """The key of the `owner`, the `gateway` or `fernet`."""
        return (self.home / f"{name}.key").read_text().strip()

    def up(self, *flags, env=None):
        result = self.run("up", "--detach", *self._counts, "--http", self._http, *flags, env=env)
        assert result.status == 0, f"askq up failed: {result.stderr}\n{self.logs()[-4000:]}"
        return result

    def down(self):
        return self.run("down").check()

    def run(self, *arguments, stdin="", env=None, key=None, program="askq", timeout=None):
        """Runs a command to its end, in `folder`. `stdin` is text, bytes, or a dict for JSON."""
        if isinstance(stdin, dict):
            stdin = json.dumps(stdin)
        done = subprocess.run(
            [self.programs / program, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            env=self.environment(env, key),
            cwd=self.folder,
            capture_output=True,
            timeout=timeout or COMMAND_TIMEOUT_S,
        )
        stdout, stderr = (data.decode(errors="replace") for data in (done.stdout, done.stderr))
        self._errors += UBSAN_REPORT.findall(stderr)
        return Result(done.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        """The parsed output of a command with --json, whatever its exit status."""
        return self.run(*arguments, "--json", **options).json

    def batch(self, requests, *flags, **options):
        """The runs for a list of requests, in their order."""
        lines = "".join(json.dumps(request) + "\n" for request in requests)
        output = self.run("batch", *flags, stdin=lines, **options).check().stdout
        return [json.loads(line) for line in output.split("\n") if line]

    def status(self):
        return self.json("status")

    def add(self, name, target, *flags, **options):
        self.run("db", "add", name, target, *flags, **options).check()

    def add_sqlite(self, name, setup, *flags, **options):
        """Makes a database from a script, adds it, and returns its path."""
        path = Path(tempfile.mkdtemp(dir=self.folder)) / f"{name}.sqlite"
        with closing(sqlite3.connect(path)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {setup}")
        self.add(name, path, *flags, **options)
        return path

    def spawn(self, program, *arguments, env=None, key=None, **popen_options):
        """Starts a program of the build, or one at an absolute path, and returns its Popen.
        Its output joins `logs` unless redirected, and `stop` ends it."""
        with open(self.folder / f"{Path(program).name}-{len(self._spawned)}.log", "wb") as log:
            process = subprocess.Popen(
                [self.programs / program, *map(str, arguments)],
                env=self.environment(env, key),
                cwd=self.folder,
                **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **popen_options},
            )
        self._spawned.append(process)
        return process

    def logs(self, name="*"):
        """The text of the logs whose names match, such as "*broker*"."""
        paths = [*self.home.glob(f"logs/{name}.log"), *self.folder.glob(f"{name}.log")]
        return "".join(path.read_text(errors="replace") for path in sorted(paths))

    def stop(self):
        """Ends every process and removes the folder. Fails if a sanitizer reported anything."""
        if not self.folder.exists():
            return
        try:
            for process in reversed(self._spawned):
                end(process)
            if (self.home / "run").exists() and (self.programs / "askq").exists():
                self.run("down")
        finally:
            kill_processes_of(self.folder)
            reports = self._errors + UBSAN_REPORT.findall(self.logs())
            reports += [path.read_text(errors="replace") for path in self._reports.iterdir()]
            shutil.rmtree(self.folder, ignore_errors=True)
        assert not reports, "a sanitizer reported:\n" + "\n".join(reports)[:20000]


def end(process):
    # In the other order, SIGCONT can undo the stop that LeakSanitizer's exit check relies on.
    process.send_signal(signal.SIGCONT)
    process.terminate()
    try:
        process.wait(30)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def kill_processes_of(folder):
    """Kills what a test orphaned, known by the system's own folder in its environment or title."""
    mark = os.fsencode(f"{folder}/")
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            traces = (process / "environ").read_bytes() + (process / "cmdline").read_bytes()
            if mark in traces and int(process.name) != os.getpid():
                os.kill(int(process.name), signal.SIGKILL)
