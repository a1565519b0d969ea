"""Lets pandas 1 take names that came with pandas 2. A model cannot know which it writes for."""

import pandas as pd
from pandas._libs.tslibs import offsets

FREQUENCIES = {"ME": "M", "QE": "Q-DEC", "YE": "A-DEC"}


def install() -> None:
    if pd.__version__.startswith("1."):
        offsets._lite_rule_alias.update(FREQUENCIES)
        pd.DataFrame.map = pd.DataFrame.applymap
