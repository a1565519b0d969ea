"""deploy/download-benchmark, given archives in the official ones' shape."""

import subprocess
import zipfile

from harness import ROOT


def arrange(*arguments):
    script = ROOT / "deploy/download-benchmark"
    return subprocess.run([script, *arguments], capture_output=True, text=True)


def write_archive(path, names):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, name)
    return path


def test_it_takes_what_the_evaluator_reads_from_each_archive(tmp_path):
    kept = ["mini_dev_sqlite.json", "dev_databases/zoo/zoo.sqlite"]
    minidev = write_archive(tmp_path / "a.zip", [f"minidev/MINIDEV/{name}" for name in kept])
    train = write_archive(tmp_path / "b.zip", ["train/train.json", "train/train_databases.zip"])
    folder = tmp_path / "my data"
    result = arrange("bird", folder, minidev, train)
    assert result.returncode == 0, result.stderr
    files = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    assert files == {*kept, "train.json"}
    assert "no dev_tables.json" in result.stderr


def test_it_refuses_what_is_not_the_benchmark(tmp_path):
    (tmp_path / "page.zip").write_text("<html>Quota exceeded</html>")
    assert "not a whole zip" in arrange("spider", tmp_path / "out", tmp_path / "page.zip").stderr
    other = write_archive(tmp_path / "other.zip", ["readme"])
    assert arrange("spider", tmp_path / "out", other).returncode == 1
    assert arrange("wiki", tmp_path / "out").returncode == 2
