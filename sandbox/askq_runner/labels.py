"""Finds the equal cells of a large column of short, repeated texts, such as regions.

One string for each distinct label, in place of one for each row, saves most of the time and memory
that such a column takes.
"""

from typing import Any

import numpy as np
import pandas as pd

from .columns import Column

ROWS_MIN = 20_000
LABEL_MAX_BYTES = 32
SAMPLE_ROWS = 2_000
WORD_BYTES = 8
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(WORD_BYTES + 1)], np.uint64)


def repeats_labels(column: Column) -> bool:
    rows = len(column.kinds)
    if rows < ROWS_MIN:
        return False
    spans = np.frombuffer(column.values, "<u4").reshape(-1, 2)
    sample = [column.text[at : at + size] for at, size in spans[:: rows // SAMPLE_ROWS].tolist()]
    return bool(spans[:, 1].max() <= LABEL_MAX_BYTES and len(set(sample)) < len(sample) // 4)


def label_codes(column: Column) -> Any:
    """A small number for each row, equal where the bytes are equal. A null reads as empty text."""
    starts, lengths = np.frombuffer(column.values, "<u4").reshape(-1, 2).T
    padded = column.text + bytes(LABEL_MAX_BYTES + WORD_BYTES)
    # The eight bytes that start at each offset.
    words: Any = np.ndarray(len(padded) - WORD_BYTES, "<u8", padded, strides=1)
    codes = lengths.astype(np.int64)
    for skipped in range(0, int(lengths.max()), WORD_BYTES):
        word = words[skipped:][starts]
        word &= FIRST_BYTES[np.clip(lengths.view("<i4") - skipped, 0, WORD_BYTES)]
        word_codes, distinct = pd.factorize(word, size_hint=SAMPLE_ROWS)
        codes *= len(distinct)
        codes += word_codes
        codes, _ = pd.factorize(codes, size_hint=SAMPLE_ROWS)
    return codes
