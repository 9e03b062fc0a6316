"""Figures and log text as the page shows them."""

import re
from collections.abc import Mapping
from typing import TypedDict
from urllib.parse import quote

LONGEST_TEXT = 120
NO_VALUE = "–"
# Controls and direction overrides would hide or reorder text, and a lone surrogate cannot be saved.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Cell(TypedDict, total=False):
    text: str
    value: float  # what a figure sorts by
    placeholder: bool  # our words for a missing value, not the log's
    bar: str  # a width in per cent


def log_text(text: str) -> str:
    """Makes text from outside printable and short. The template escapes it."""
    shown = _UNPRINTABLE.sub(lambda match: quote(match[0], errors="surrogatepass"), text[: LONGEST_TEXT + 1])
    return shown if len(shown) <= LONGEST_TEXT else shown[:LONGEST_TEXT] + "…"


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def count_cell(count: int) -> Cell:
    return {"text": f"{count:,}", "value": count}


def percent_cell(share: float | None) -> Cell:
    if share is None:
        return {"text": NO_VALUE, "value": -1}
    text = f"{share:.1%}"
    # Rounding must not turn a few into none, or most into all.
    if text == "0.0%" and share > 0:
        text = "<0.1%"
    elif text == "100.0%" and share < 1:
        text = ">99.9%"
    return {"text": text, "value": share}


def duration_cell(seconds: float | None, labels: Mapping[str, str]) -> Cell:
    if seconds is None:
        return {"text": NO_VALUE, "value": -1}
    minutes, s = divmod(round(seconds), 60)
    h, m = divmod(minutes, 60)
    form = labels["hours" if h else "minutes" if m else "seconds"]
    return {"text": form.format(h=h, m=m, s=s), "value": seconds}


def short_count(count: float, lang: str) -> str:
    """A count for a chart's axis: 1.5M, or 150万."""
    units = ((1e8, "亿"), (1e4, "万")) if lang == "zh" else ((1e9, "B"), (1e6, "M"), (1e3, "k"))
    size, suffix = next((unit for unit in units if count >= unit[0]), (1, ""))
    return f"{count / size:g}{suffix}"
