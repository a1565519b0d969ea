"""The script that downloads and converts one model."""

import json
import os
import pty
import subprocess

import pytest

from setup.stand_ins import SCRIPTS, WEIGHTS, add_program

TINY = "/maker/tiny/resolve/main/tiny.gguf"


def fetch(machine, model):
    return machine.run(machine.home, model, program=SCRIPTS / "fetch")


@pytest.mark.parametrize("received", [len(WEIGHTS) // 2, len(WEIGHTS)])
def test_a_broken_download_goes_on_where_it_stopped(machine, hub, received):
    hub.files[TINY] = WEIGHTS
    target = machine.home / "models/maker/tiny/tiny.gguf"
    target.parent.mkdir(parents=True)
    target.with_suffix(".gguf.part").write_bytes(WEIGHTS[:received])
    result = fetch(machine, "maker/tiny/tiny.gguf").check()
    assert f"Downloading: {100 * received // len(WEIGHTS)}% of 2.0 MB, 0 s\n" in result.stderr
    assert result.stdout.splitlines() == [f"{machine.folder}/bin/llama-server", str(target)]
    assert target.read_bytes() == WEIGHTS


def test_the_size_of_a_model_in_several_files_is_their_sum(machine, hub):
    shards = [f"model-0000{number}-of-00002.safetensors" for number in (1, 2)]
    index = {"weight_map": {"a": shards[0], "b": shards[0], "c": shards[1]}}
    files = dict.fromkeys(shards, WEIGHTS)
    files["model.safetensors.index.json"] = json.dumps(index).encode()
    hub.files |= {f"/maker/large/resolve/main/{name}": data for name, data in files.items()}
    assert "a download of 4.0 MB" in fetch(machine, "maker/large").stderr


def test_a_damaged_download_is_not_kept(machine, hub):
    hub.files[TINY], hub.claims[TINY] = WEIGHTS[:-1] + b"!", WEIGHTS
    result = fetch(machine, "maker/tiny/tiny.gguf")
    assert result.status == 1
    assert "damaged" in result.stderr
    assert not list(machine.home.glob("models/maker/tiny/*"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("notes.txt", "is not a GGUF file"),
        ("models/absent.gguf", "is not a file"),
        ("maker/../../up.gguf", "is not a file"),
    ],
)
def test_a_bad_model_name_is_explained(machine, hub, name, message):
    (machine.folder / "notes.txt").write_text("not a model")
    result = fetch(machine, name)
    assert result.status == 1
    assert message in result.stderr
    assert not hub.seen


def test_a_terminal_gets_progress_on_one_line(machine, hub):
    hub.files[TINY] = WEIGHTS
    screen, terminal = pty.openpty()
    arguments = (SCRIPTS / "fetch", machine.home, "maker/tiny/tiny.gguf")
    assert machine.spawn(*arguments, stderr=terminal, stdout=subprocess.DEVNULL).wait(120) == 0
    announcement, progress, _ = os.read(screen, 1 << 16).decode().split("\r\n")
    os.close(screen)
    os.close(terminal)
    assert "a download of 2.0 MB, and needs 302 MB of disk" in announcement
    assert progress.startswith("\r  Downloading: 0% of")
    assert "\r  Downloading: 100% of" in progress


def test_a_short_disk_is_found_before_the_download(machine, hub):
    hub.files[TINY] = WEIGHTS
    add_program(machine, "df", "#!/bin/sh\necho Avail; echo ' 5000000'\n")
    result = fetch(machine, "maker/tiny/tiny.gguf")
    assert result.status == 1
    assert "needs 302 MB of disk" in result.stderr
    assert "has 5.0 MB free" in result.stderr
    assert hub.seen == [("HEAD", TINY)]


QUANTIZE = """#!/bin/sh
echo '[   2/   7] blk.0.attn_q.weight - [  32,   32]' >&2
[ -e "$HOME/has-room" ] && exec cp "$2" "$3"
echo 'No space left on device' >&2
exit 1
"""


def test_quantising_shows_progress_and_goes_on_from_the_converted_file(machine, hub):
    add_program(machine, "llama-quantize", QUANTIZE)
    folder = machine.home / "models/maker/tiny"
    folder.mkdir(parents=True)
    (folder / "8-bit.whole").write_bytes(WEIGHTS)
    assert "Cannot quantise maker/tiny: No space left" in fetch(machine, "maker/tiny").stderr
    (machine.folder / "has-room").touch()
    assert "Quantising to 4 bits: tensor 2 of 7" in fetch(machine, "maker/tiny").check().stderr
    assert [path.name for path in folder.iterdir()] == ["tiny.gguf"]
    assert not hub.seen
