"""Draws labels in scripts that matplotlib's own font or layout cannot, and notes what is left."""

import ctypes
import functools
import os
import re
import unicodedata
from typing import Any

import matplotlib
from matplotlib import _text_helpers, font_manager
from matplotlib.text import Text

# By their files, since matplotlib's list of fonts may be older than their installation.
FALLBACK_FILES = (
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
    "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc",
    "/usr/share/fonts/truetype/noto/NotoSans-Regular.ttf",
    os.path.join(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"),
)
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
JOINED_FORMS = re.compile("[\ufb50-\ufdff\ufe70-\ufefc]")
# From 3.11 on, matplotlib joins and orders letters itself.
LAYS_OUT_SCRIPTS = matplotlib.__version_info__ >= (3, 11)
DIRECTION_OF_FIRST_LETTER = 0x40  # FRIBIDI_PAR_ON
LIGATURE_FILLER = "\ufeff"
LETTERS_NAMED_MAX = 8

_real_find_fonts = font_manager.FontManager._find_fonts_by_props
_real_preprocess = Text._preprocess_math
_real_warn = _text_helpers.warn_on_missing_glyph

# Empty until a label needs them, so that other charts do not pay for opening them.
_fallbacks: list[str] = []
_missing: dict[str, None] = {}


@functools.cache
def _fribidi() -> Any:
    return ctypes.CDLL("libfribidi.so.0")


def as_seen(line: str) -> str:
    """The letters from left to right, with Arabic ones in their joined forms."""
    seen = ctypes.create_unicode_buffer(len(line) + 1)
    direction = ctypes.c_uint32(DIRECTION_OF_FIRST_LETTER)
    _fribidi().fribidi_log2vis(line, len(line), ctypes.byref(direction), seen, None, None, None)
    return seen.value.replace(LIGATURE_FILLER, "")


def _preprocess(text: Any, line: str) -> Any:
    line, is_math = _real_preprocess(text, line)
    if not _fallbacks and not line.replace("\N{MINUS SIGN}", "").isascii():
        _fallbacks.extend(filter(os.path.exists, FALLBACK_FILES))
    # A block that has joined the letters itself has put them in order too.
    is_raw = RIGHT_TO_LEFT.search(line) and not JOINED_FORMS.search(line)
    return (as_seen(line) if is_raw and not (is_math or LAYS_OUT_SCRIPTS) else line), is_math


def _find_fonts(*arguments: Any, **options: Any) -> list[str]:
    """Holds whatever font a block or seaborn asks for."""
    return list(dict.fromkeys([*_real_find_fonts(*arguments, **options), *_fallbacks]))


def _warn(codepoint: int, *arguments: Any) -> None:
    if unicodedata.category(chr(codepoint))[0] not in "CZ":
        _missing[chr(codepoint)] = None
    _real_warn(codepoint, *arguments)


def missing_letters() -> str:
    """Some of the characters that were drawn as empty boxes."""
    return " ".join(list(_missing)[:LETTERS_NAMED_MAX])


def install() -> None:
    replacements = (
        (font_manager.FontManager, "_find_fonts_by_props", _find_fonts),
        (Text, "_preprocess_math", _preprocess),
        (_text_helpers, "warn_on_missing_glyph", _warn),
    )
    for owner, name, replacement in replacements:
        setattr(owner, name, replacement)
