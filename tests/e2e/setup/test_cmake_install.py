"""`cmake --install` gives a whole askq. packaging/check does the same for the Debian package."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, ROOT

ORDINARY_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def test_an_installed_askq_serves_an_ordinary_user():
    sanitized = "ASKQ_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
    flags = ["-fsanitize=address,undefined"] if sanitized else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "usr"], check=True)
        # That user may not be able to read the checkout.
        shutil.copytree(ROOT / "tests/e2e/harness", folder / "tests/e2e/harness")
        script = shutil.copy(ROOT / "tests/e2e/setup/installed.py", folder / "tests/e2e")
        subprocess.run(
            ["/usr/bin/python3", "-B", script, folder / "usr", *flags],
            env={},
            cwd=folder,
            check=True,
            **ORDINARY_USER,
        )
