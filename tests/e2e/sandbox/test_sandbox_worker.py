"""The worker's own duties: deadlines, cancelling, distrust of a jail, starting and ending."""

import os
import signal
import subprocess
import sys

import pytest
from sandbox_driver import Sandbox, children_of, status, table

from harness import wait_until
from harness.kernel import without_system_call

WAIT = "import os, time\nopen('started', 'w').close()\ntime.sleep(600)"


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(sandbox_memory_mb=700) as started:
        yield started
        assert started.value("result = 'alive'") == "alive"


def jail_folders(sandbox):
    return list(sandbox.scratch.glob("*/[0-9a-f]*"))


def settles(sandbox):
    """Waits until only the two spares and their folders are left."""
    sandbox.pump(lambda: len(jail_folders(sandbox)) == len(children_of(sandbox.server_pid)) == 2)


def test_a_block_past_its_time_is_killed_and_keeps_its_printed_text(sandbox):
    code = (
        "import signal, time\nsignal.signal(15, signal.SIG_IGN)\nprint('so far')\ntime.sleep(600)"
    )
    done = sandbox.run(code, timeout_ms=3500)
    assert done.head["error"]["kind"] == "execution_timeout"
    assert "time limit of 3.5 s" in done.error
    assert done.stdout == "so far\n"
    settles(sandbox)


def test_cancelling_kills_one_block_and_others_go_on(sandbox):
    lease = sandbox.start(WAIT)
    sandbox.wait_for_file("started")
    assert sandbox.value("result = 2") == 2
    sandbox.cancel(lease)
    assert sandbox.wait(lease).head["error"]["kind"] == "cancelled"
    settles(sandbox)


def test_the_fork_server_never_holds_a_runs_data_or_folder(sandbox):
    marks = ["a-cell-" + "x" * 20, "a-comment-" + "y" * 20]
    inputs = {"df": table(c=("text", marks[:1]))}
    lease = sandbox.start(f"# {marks[1]}\nprint(df.c[0])\n{WAIT}", inputs=inputs)
    marks.append(sandbox.wait_for_file("started").parent.name)
    memory = writable_memory(sandbox.server_pid)
    sandbox.cancel(lease)
    assert marks[0] in sandbox.wait(lease).stdout
    assert b"jail_module" in memory
    assert not [mark for mark in marks if mark.encode() in memory]
    settles(sandbox)


def writable_memory(pid):
    with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb") as memory:
        spans = [line.split()[0].split("-") for line in maps if " rw-p " in line]
        bounds = [(int(start, 16), int(end, 16)) for start, end in spans]
        return b"".join(os.pread(memory.fileno(), end - start, start) for start, end in bounds)


def test_a_killed_spare_is_replaced(sandbox):
    settles(sandbox)
    for pid in children_of(sandbox.server_pid):
        os.kill(pid, signal.SIGKILL)
    sandbox.pump(lambda: not jail_folders(sandbox))
    assert sandbox.value("result = 3") == 3
    settles(sandbox)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import ctypes; ctypes.string_at(0)", "crashed (Segmentation fault)"),
        ("import os; os._exit(3)", "ended its process with status 3"),
        ("import os; os.close(4)", "ended its process"),
        ("raise SystemExit('no rows')", "SystemExit: no rows"),
        ("def f(): f()\nf()", "RecursionError"),
        ("held = []\nwhile True: held.append(bytes(1 << 22))", "memory limit of 700 MiB"),
        ("held = None\nbig = bytes(300 << 20)\nwhile True: held = [held]", "memory limit"),
        ("input()", "EOFError"),
        ("import os\nwhile True: os.mkdir('d'); os.chdir('d')", "more than"),
        ("import os\nos.mkdir('x', 0)\nos.write(4, bytes(64))", "reply is damaged"),
    ],
)
def test_the_worker_survives(sandbox, code, message):
    assert message in sandbox.run(code).error
    settles(sandbox)


def forge(head, parts=()):
    """A block that writes a reply of its own."""
    return (
        "import sys, time\nwrite = sys.modules['askq_runner.envelope'].write\n"
        f"write(open(4, 'wb'), {head!r}, {list(parts)!r})\ntime.sleep(600)"
    )


ONE_ROW = table(n=("integer", [1]))


@pytest.mark.parametrize(
    ("head", "parts", "message"),
    [
        ({}, [b"\x80\x04K\x01."], "damaged table"),
        ({}, [ONE_ROW[:-3]], "damaged table"),
        ({}, [], "returned 0 outputs"),
        ({}, [ONE_ROW, ONE_ROW], "returned 2 outputs"),
        ({}, [table(truncated=True, n=("integer", [1, 2, 3]))], "ignores a row cap"),
        ({}, [ONE_ROW], "ignores a row cap"),
        ({"extra": b"binary"}, [ONE_ROW], "reply is damaged"),
        ({"error": {"kind": "unauthorized"}}, [], "returned 0 outputs"),
        ({"error": "x" * 100000}, [], "xxx"),
    ],
    ids=range(9),
)
def test_a_forged_reply_is_refused(sandbox, head, parts, message):
    cut = {"df": table(truncated=True, n=("integer", [1]))}
    done = sandbox.run(forge(head, parts), ["result"], cut, row_cap=2)
    assert message in done.error
    assert len(done.error) < 2048
    assert done.head["error"]["kind"] == "sandbox_failed"


def test_a_forged_reply_cannot_set_fields(sandbox):
    head = {"lease": 99, "artifacts": [{"name": "../x"}], "outputs": [{"row_count": 7}]}
    done = sandbox.run(forge(head, [ONE_ROW]), ["result"])
    assert done.header["row_count"] == 1
    assert done.artifacts == {}


def test_links_in_the_folder_are_not_followed(sandbox, tmp_path):
    """A jail can make no link, so the test plants them."""
    (tmp_path / "secret.txt").write_text("secret")
    lease = sandbox.start(
        "import os, time\nopen('started.txt', 'w').close()\n"
        "while not os.path.exists('go.txt'): time.sleep(0.01)"
    )
    folder = sandbox.wait_for_file("started.txt").parent
    (folder / "file.txt").symlink_to(tmp_path / "secret.txt")
    (folder / "folder").symlink_to(tmp_path)
    (folder / "hard.txt").hardlink_to(tmp_path / "secret.txt")
    os.mkfifo(folder / "pipe.txt")
    (folder / "go.txt").touch()
    assert list(sandbox.wait(lease).artifacts) == ["go.txt", "started.txt"]
    settles(sandbox)
    assert (tmp_path / "secret.txt").read_text() == "secret"


def test_artifact_names_and_types_are_checked(sandbox):
    names = [
        "-rf.txt",
        'a b"\n\x1b$(x).CSV',
        "..json",
        "é" * 100 + ".txt",
        b"\xff.txt",
        "a\u202e.txt",
    ]
    code = f"for name in {names!r} + ['fake.png', 'page.html']: open(name, 'w').write('x')\n"
    done = sandbox.run(code + "pd.Series([1]).to_pickle('frame.pkl')")
    expected = {"_rf.txt", "a_b_____x_.csv", "_.json", "é" * 40 + ".txt", "_.txt", "a_.txt"}
    assert set(done.artifacts) == expected
    [warning] = done.head["warnings"]
    assert all(name in warning["message"] for name in ("fake.png", "page.html", "frame.pkl"))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1\nif x\n", "SyntaxError: expected ':'\n  line 2: if x"),
        ("-" * 100000 + "1", "nested"),
    ],
    ids=["syntax", "nesting"],
)
def test_compiling_names_the_block(sandbox, code, message):
    blocks = [{"id": "good", "code": "raise SystemExit(1)"}, {"id": "bad", "code": code}]
    assert sandbox.wait(sandbox.submit("compile", blocks=blocks[:1])).error is None
    done = sandbox.wait(sandbox.submit("compile", blocks=blocks))
    assert done.head["step"] == "bad"
    assert message in done.error


def test_a_probe_runs_in_a_jail(sandbox):
    [check] = sandbox.wait(sandbox.submit("probe")).head["checks"]
    assert check["level"] == "ok"
    assert "pandas" in check["message"]


def test_sigterm_lets_a_block_finish_and_leaves_nothing():
    with Sandbox(sandbox_spares=0) as sandbox:
        lease = sandbox.start(
            WAIT.replace("time.sleep(600)", "while not os.path.exists('go'): time.sleep(0.01)")
        )
        folder = sandbox.wait_for_file("started").parent
        processes = [sandbox.server_pid, *children_of(sandbox.server_pid)]
        for pid in (*processes, sandbox.process.pid):
            os.kill(pid, signal.SIGTERM)
        (folder / "go").touch()
        sandbox.wait(lease).check()
        assert sandbox.process.wait(60) == 0
        assert not list(sandbox.scratch.iterdir())
        assert not any(map(is_running, processes))


def is_running(pid):
    return not status(pid).get("State", "Z").startswith("Z")


@pytest.mark.parametrize("killed", ["worker", "fork server"])
def test_a_kill_takes_every_jail_with_it(killed):
    with Sandbox() as sandbox:
        sandbox.start(WAIT)
        sandbox.wait_for_file("started")
        processes = [sandbox.process.pid, sandbox.server_pid, *children_of(sandbox.server_pid)]
        os.kill(processes[killed == "fork server"], signal.SIGKILL)
        assert sandbox.process.wait(60) in (1, -signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, processes)))
        assert not list(sandbox.scratch.iterdir())


def refusal(sandbox):
    assert sandbox.process.wait(60) == 78
    [line] = sandbox.system.logs().splitlines()
    assert not list(sandbox.scratch.iterdir())
    return line


@pytest.mark.parametrize(
    ("python", "reason"), [("/no/such/python", "cannot run"), ("/bin/true", "did not start")]
)
def test_it_refuses_to_start_without_python(python, reason):
    with Sandbox(python=python) as sandbox:
        assert reason in refusal(sandbox)


def test_it_refuses_to_start_without_pandas(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    with Sandbox(python=tmp_path / "bin/python") as sandbox:
        assert "lacks the package" in refusal(sandbox)


def test_it_refuses_a_memory_limit_that_the_libraries_alone_pass():
    with Sandbox(sandbox_memory_mb=50) as sandbox:
        assert "sandbox_memory_mb must be at least" in refusal(sandbox)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("landlock_create_ruleset", "offers no Landlock"),
        ("landlock_restrict_self", "cannot apply the Landlock rules"),
        ("capset", "cannot drop capabilities"),
    ],
)
def test_it_refuses_to_start_on_a_kernel_without_the_isolation(call, reason):
    with Sandbox(popen=without_system_call(call)) as sandbox:
        assert reason in refusal(sandbox)


def test_it_removes_what_a_killed_worker_left(tmp_path):
    left = tmp_path / "askq-scratch-left"
    (left / "jail").mkdir(parents=True)
    os.utime(left, (0, 0))
    with Sandbox(sandbox_spares=0, sandbox_scratch=tmp_path) as first:
        first.join()
        [own] = tmp_path.iterdir()
        assert own != left
        os.utime(own, (0, 0))
        with Sandbox(sandbox_spares=0, sandbox_scratch=tmp_path) as second:
            second.join()
            assert own.exists()
