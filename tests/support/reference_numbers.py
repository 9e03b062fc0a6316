"""Numbers as logs spell them and as results print them, in exact fractions."""

import re
from fractions import Fraction
from functools import lru_cache

_PLAIN = r"(?P<whole>\d*)(?:[.,](?P<part>\d*))?(?:[eE](?P<power>[-+]?\d{1,3}))?"
_GROUPED = r"(?P<whole>[1-9]\d{0,2}(?:%s\d{3})+)(?:%s(?P<part>\d*))?"
_SPELLINGS = [_PLAIN, _GROUPED % (",", r"\."), _GROUPED % (r"\.", ",")]
_AMBIGUOUS = r"[-+]?[1-9]\d{0,2},\d{3}"  # 1,500 is one and a half in Germany


@lru_cache(1 << 12)
def number(text):
    """Kept to 18 places. Raises ValueError if it is none."""
    found = next(filter(None, (re.fullmatch(f"[-+]?{each}", text, re.ASCII) for each in _SPELLINGS)), None)
    parts = found.groupdict("") if found else {}
    digits = re.sub("[.,]", "", parts.get("whole", "")) + parts.get("part", "")
    if not digits or re.fullmatch(_AMBIGUOUS, text):
        raise ValueError(text)
    size = int(digits) * Fraction(10) ** (int(parts.get("power") or 0) - len(parts["part"]))
    if size >= 10**18:
        raise ValueError(text)
    return round(-size if text[0] == "-" else size, 18)


def figure(value):
    """With no exponent and no trailing zeros."""
    if value is None:
        return "-"
    whole, part = divmod(int(abs(value) * 10**18), 10**18)
    return "-" * (value < 0) + f"{whole}.{part:018}".rstrip("0").rstrip(".")
