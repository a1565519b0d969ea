"""Saves a block's figures as PNG files in its folder, from where the worker collects them."""

import functools
import itertools
import os
import re
import weakref
from typing import Any

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
from matplotlib import cbook, font_manager
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser

FORMULA = re.compile(r"\$[^$]*(\\[A-Za-z]|\^|_\{)[^$]*\$|^\$[A-Za-z](_\w)?\$$")

_real_savefig = Figure.savefig
_real_is_math_text = cbook.is_math_text


class Gallery:
    """Knows which figures are already in a file, so that none comes back twice."""

    def __init__(self) -> None:
        self.folder = ""
        self.files: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self.last_shown: Any = None

    def note_saved(self, figure: Any, target: Any) -> None:
        if not isinstance(target, (str, os.PathLike)):
            return
        path = os.path.abspath(target)
        path += "" if os.path.splitext(path)[1] else ".png"
        if path.lower().endswith(".png"):
            self.files[figure] = path
            figure.stale = False

    def capture(self, figure: Any) -> str:
        """Returns the name of the figure's file."""
        saved = self.files.get(figure)
        if figure.stale or not saved or not os.path.exists(os.path.relpath(saved)):
            names = (os.path.join(self.folder, f"figure-{n}.png") for n in itertools.count(1))
            # Below a private folder, the jail can reach its own only by a relative path.
            path = next(name for name in map(os.path.relpath, names) if not os.path.exists(name))
            save_whole(figure, path)
            self.note_saved(figure, path)
        return os.path.basename(self.files[figure])

    def capture_open(self) -> None:
        for figure in map(plt.figure, plt.get_fignums()):
            # plt.figure() before df.plot() leaves a figure with nothing in it.
            if figure.axes or figure.texts or figure.images:
                self.capture(figure)
                self.last_shown = figure
        plt.close("all")


gallery = Gallery()


def save_whole(figure: Any, path: str) -> None:
    """Saves all that was drawn, long labels and outside legends too."""
    _real_savefig(figure, path, format="png", bbox_inches="tight")


def figure_of(value: Any) -> Any:
    """The figure, if `value` is one or is what a plotting call returned."""
    if isinstance(value, np.ndarray) and value.size:
        value = value.flat[0]
    elif isinstance(value, (list, tuple)) and value:
        value = value[0]
    if isinstance(value, matplotlib.artist.Artist):
        return value if isinstance(value, Figure) else value.figure
    return None


@functools.wraps(_real_savefig)
def _savefig(figure: Any, fname: Any, *arguments: Any, **options: Any) -> None:
    changed = figure.stale
    _real_savefig(figure, fname, *arguments, **options)
    figure.stale = changed
    gallery.note_saved(figure, fname)


def _pyplot_savefig(*arguments: Any, **options: Any) -> None:
    """Right after plt.show(), this saves what was shown, not a new and empty figure."""
    shown = None if plt.get_fignums() else gallery.last_shown
    (shown or plt.gcf()).savefig(*arguments, **options)


def _is_formula(text: Any) -> bool:
    """Two dollar signs in a label are money, unless what lies between them is clearly TeX."""
    if not _real_is_math_text(text) or not FORMULA.search(str(text)):
        return False
    try:
        if "\\mathdefault" not in text:
            MathTextParser("path").parse(text)
    except ValueError:
        return False
    return True


def install() -> None:
    plt.rcParams["date.converter"] = "concise"  # full dates overlap
    replacements = (
        (plt, "show", lambda *_, **__: gallery.capture_open()),
        (plt, "savefig", _pyplot_savefig),
        (Figure, "show", lambda figure, *_, **__: gallery.capture(figure)),
        (Figure, "savefig", _savefig),
        (cbook, "is_math_text", _is_formula),
    )
    for owner, name, replacement in replacements:
        setattr(owner, name, replacement)


def data_paths() -> set[str]:
    """What matplotlib reads while it draws."""
    fonts = {os.path.realpath(font.fname) for font in font_manager.fontManager.ttflist}
    folders = (matplotlib.get_data_path(), "/usr/share/fonts", "/usr/local/share/fonts")
    return {*folders, *(font for font in fonts if not font.startswith(folders))}
