"""The days that --day names, and what `{day}` stands for on each."""

import re

from pydoop_jobs.errors import UsageError
from pydoop_jobs.model.filters import printed_day

MOST_DAYS = 3660
# Patterns are compiled on first use, as most runs name no day.
_RELATIVE = r"(?i)\s*(today|yesterday)(?:-([0-9]{1,6}))?\s*"
# Also what was only meant for one, which would else name a folder. `{day,night}` and `{day-a,b}` are globs.
_PLACEHOLDER = r"\{ *day *(?:[-+][^{},:]*)?(?::[^{}]*)?\}"
_PARTS = r"\{day([-+][0-9]{1,6})?(?::(.*))?\}"
# Those of a date alone: `%Y%M%d` would print minutes.
_FORMAT = r"[^%]*(?:%-?[YyGmbBdejFaAuwUVW][^%]*)+"


def is_range(text: str) -> bool:
    return ".." in text


def days_in(text: str) -> list[str]:
    """Of `DAY` or `FIRST..LAST`, as printed."""
    if not is_range(text):
        return [_one_day(text)]
    from datetime import date

    ends = text.split("..")
    if len(ends) > 2 or not all(ends):
        raise UsageError(f"{text!r} is not a range of days: write it like 2013-07-01..2013-07-31")
    first, last = map(_one_day, ends)
    count = (date.fromisoformat(last) - date.fromisoformat(first)).days + 1
    if count < 1:
        raise UsageError(f"--day {first}..{last} ends before it starts")
    if count > MOST_DAYS:
        raise UsageError(f"--day {first}..{last} is {count:,} days, and a range can have {MOST_DAYS:,}")
    return [_moved(first, offset) for offset in range(count)]


def holds_day(text: str) -> bool:
    return "{" in text and re.search(_PLACEHOLDER, text) is not None


def on_day(text: str, day: str | None) -> str:
    """With each `{day}`, `{day+1}` and `{day:%Y%m%d}` filled in."""

    def filled(placeholder: re.Match[str]) -> str:
        parts = re.fullmatch(_PARTS, placeholder[0])
        if not parts or (parts[2] is not None and not re.fullmatch(_FORMAT, parts[2])):
            raise UsageError(
                f"cannot read {placeholder[0]}: write {{day}}, {{day+1}}, {{day:%Y%m%d}} or "
                "{day-7:%Y/%m/%d}, with strftime's codes for a date"
            )
        if day is None:
            raise UsageError(f"{text} holds {placeholder[0]}, so give --day 2013-07-21 or --day yesterday")
        return _moved(day, int(parts[1] or 0), parts[2]) if any(parts.groups()) else day

    return re.sub(_PLACEHOLDER, filled, text) if "{" in text else text


def _one_day(text: str) -> str:
    if relative := re.fullmatch(_RELATIVE, text):
        return _moved(printed_day(relative[1]), -int(relative[2] or 0))
    return printed_day(text)


def _moved(day: str, offset: int, form: str | None = None) -> str:
    from datetime import date, timedelta

    try:
        moved = date.fromisoformat(day) + timedelta(offset)
    except OverflowError:
        raise UsageError(f"{offset:+} days from {day} is outside the calendar") from None
    # Code by code: the rest may be a file name's bytes, which strftime need not take.
    return re.sub(r"%-?.", lambda code: moved.strftime(code[0]), form) if form else moved.isoformat()
