"""A progress bar of one line on stderr, which terminals and notebooks both redraw."""

import sys
import time

WIDTH = 24
REDRAW_EVERY_S = 0.2


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class ProgressBar:
    def __init__(self, total: int, is_shown: bool) -> None:
        self.total = total
        self.done = self.failed = 0
        self._is_shown = is_shown and total > 0
        self._started = self._drawn = time.monotonic()
        self._draw()

    def advance(self, has_failed: bool) -> None:
        self.done += 1
        self.failed += has_failed
        if time.monotonic() - self._drawn >= REDRAW_EVERY_S:
            self._draw()

    def close(self) -> None:
        self._draw(end="\n")

    def _draw(self, end: str = "") -> None:
        self._drawn = time.monotonic()
        if not self._is_shown:
            return
        bar = ("#" * (WIDTH * self.done // self.total)).ljust(WIDTH, "-")
        line = f"[{bar}] {self.done}/{self.total} in {self._drawn - self._started:.1f} s"
        failures = f", {self.failed} failed" if self.failed else ""
        print(f"\r{line}{failures}", end=end, file=sys.stderr, flush=True)
