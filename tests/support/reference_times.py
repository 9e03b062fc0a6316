"""The spellings of a time, in plain Python, for the kernel to be compared with."""

import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from functools import lru_cache

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_NAME = rf"(?P<m>{'|'.join(_MONTHS)})[a-z]*"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_THEN = r"(?:[-/.年月 ]|, ) *"
_WEEKDAY = rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*{_THEN})?"
_DATES = [
    r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)",
    rf"(?P<y>\d{{4}}){_THEN}(?P<m>\d\d?){_THEN}(?P<d>\d\d?)(?!\d)日?",
    rf"{_DAY}{_THEN}{_NAME}{_THEN}{_YEAR}(?!\d)",
    rf"{_NAME}{_THEN}{_DAY}{_THEN}{_YEAR}(?!\d)",
]
_IN_ORDER = {"d": _DAY, "m": r"(?P<m>\d\d?)", "y": _YEAR}
_ASCTIME = rf"{_WEEKDAY}({_NAME}) +(\d\d?) +(\d\d:\d\d.*?) (\d{{4}})( .*)?"
_JOINT = r"(?:[-t:,\t_]? *|,? +(?:@|at|- ) *| *星期. *)"
_FRACTION = r"(?:\.\d{1,12}|[,:]\d{1,9}|-\d{3}|[^-+a-z0-9](?:\d{3}){1,3})?(?!\d)"
_CLOCKS = [
    rf"(?P<H>\d\d?):(?P<M>\d\d?)(?::(?P<S>\d\d?){_FRACTION}|[.,]\d{{1,9}})?",
    rf"(?P<H>\d\d)(?P<M>\d\d)(?:(?P<S>\d\d)(?:\d{{3}}|{_FRACTION}))?",
    rf"(?P<H>\d\d?)(?P<mark>[-.])(?P<M>\d\d)(?P=mark)(?P<S>\d\d){_FRACTION}",
    r"(?P<H>\d\d?)[时時点](?:(?P<M>\d\d?)分)?(?:(?P<S>\d\d?)秒)?",
    r"(?:(?<=[ t_\t])|(?<=^2\d{7}))(?P<H>\d\d|(?<=\t)\d|\d(?= *[ap]m))(?!-)",
]
_OFFSET = r"(?P<sign>[-+−])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?"
_ZONE = rf" *(?:(?P<utc>z|utc|gmt)? *(?:{_OFFSET}(?: [a-z/_]{{3,}}| [-+]\d+)?)?)(?P<note> *[\[(].*[\])])?"


def _match(pattern, text):
    return re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)


def _spelled(text, order):
    """The named parts of the first spelling that fits."""
    text = re.sub("[\xa0\u202f]", " ", text)
    if asctime := _match(_ASCTIME, text):
        month, _, day, clock, year, zone = asctime.groups("")
        text = f"{month} {day} {year} {clock}{zone}"
    dates = [*_DATES, _THEN.join(_IN_ORDER[part] for part in order) + r"(?!\d)"] if order else _DATES
    for date in dates:
        for clock in _CLOCKS:
            time = rf"{_JOINT}(?P<early>[上下]午)? *{clock} *(?P<half>[ap]\.?m\.?|[上下]午)?{_ZONE}"
            if found := _match(rf"{_WEEKDAY}{date}(?:{time})?", text):
                return {name: part.lower() for name, part in found.groupdict().items() if part}
    raise ValueError(text)


@lru_cache(1 << 12)
def written(text, order=""):
    """The time as written, aware if it carries an offset. Raises ValueError if it is none."""
    if _match(r"1\d{9}(\d{3}){0,3}(\.\d+)?|1\.\d+e\+?(0?9|12|15|18)", text):
        return datetime.fromtimestamp(int(f"{Decimal(text):f}"[:10]), timezone.utc)
    parts = _spelled(text, order)
    year, day, hour, minute, second = (int(parts.get(name, 0)) for name in "ydHMS")
    if len(parts["y"]) == 2:
        year += 2000 if year < 69 else 1900
    month = int(parts["m"]) if parts["m"].isdigit() else _MONTHS.index(parts["m"]) + 1
    if half := parts.get("early") or parts.get("half"):
        if not 1 <= hour <= 12:
            raise ValueError(text)
        hour = hour % 12 + 12 * (half[0] in "p下")
    east = (60 * int(parts.get("hours", 0)) + int(parts.get("minutes", 0))) * (parts.get("sign") == "+" or -1)
    zone = timezone(timedelta(minutes=east)) if "sign" in parts or "utc" in parts else None
    if "note" in parts and not zone:
        raise ValueError(text)
    is_leap = second == 60 and (minute - east) % 60 == 59
    return datetime(year, month, day, hour, minute, second - is_leap, tzinfo=zone)


def moment(text, order="", zone=None):
    """The time as printed: in `zone` if there is one and the time carries an offset."""
    from support.reference import RejectedError  # which imports this module

    try:
        time = written(text, order)
        return (time.astimezone(zone) if zone and time.tzinfo else time).replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise RejectedError("impossible time") from None
