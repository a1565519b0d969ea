"""Where the checkout, the build under test and the optional data sets are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("ASKQ_BUILD", ROOT / "build")).resolve()
BIN = BUILD / "bin"
SHARED_DATA = Path(os.environ.get("ASKQ_TEST_DATA", ROOT.parent / "shared/data")).resolve()
