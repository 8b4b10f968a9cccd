"""How results show in a notebook."""

from collections.abc import Iterable
from html import escape

import pandas as pd


def frame_html(frames: Iterable[pd.DataFrame], notes: Iterable[str]) -> str:
    tables = (
        frame.to_html(index=False, na_rep="undefined", float_format="{:.3f}".format)
        for frame in frames
    )
    return "\n".join([*tables, *(f"<p>{escape(note)}</p>" for note in notes)])
