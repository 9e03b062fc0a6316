"""Reads the values in a condition as a derived dimension would: `20130721` as a day, 广东 as 广东省."""

import re
from collections.abc import Callable
from functools import partial

from fastparse.columns import value_of
from fastparse.times import DateOrder, read_time
from fastparse.urls import Host, Parameter, Path
from pydoop_jobs.layouts.layout import Layout, name_key
from pydoop_jobs.model.filters import Choice, Filter, printed_day
from pydoop_jobs.model.names import DEVICES, PARAMETER, PERIODS, PLACES

Reader = Callable[[str], set[str]]  # raises ValueError, with what would do, for a value that cannot be

_EXAMPLES = {"month": "2013-07", "day": "2013-07-21", "hour": "2013-07-21 09"}
_ENDING = "省|市|县|州|盟|地区|特别行政区|.*自治[区州]"


def with_reading(wanted: Filter, layout: Layout, ip_table: Callable[[], str]) -> Filter:
    """Only each file can tell whether it has a column of that name, so both forms are kept."""
    key, choice = name_key(wanted.name.text), wanted.test
    if not isinstance(choice, Choice) or not (read := _reader(key, layout, ip_table)):
        return wanted
    values = set()
    for value in sorted(map(value_of, choice.values)):
        try:
            values |= {value} if value in (b"-", b"+") else {each.encode() for each in read(value.decode())}
        except ValueError as error:
            return wanted._replace(derived=f"{wanted.text}: no {key} can be {value.decode()!r}. {error}")
    wildcards = {tuple(_piece(key, layout.encoding, piece) for piece in each) for each in choice.wildcards}
    return wanted._replace(derived=Choice(frozenset(values), choice.wildcards | wildcards))


def _piece(key: str, encoding: str, piece: bytes) -> bytes:
    """Of a wildcard. Between two other signs, nothing of it is trimmed or taken for a whole value."""
    if key in ("host", "referer_host"):
        return re.sub(rb":[0-9]+$", b"", piece.lower())
    if key == "path" or key.startswith(PARAMETER):
        return _decoded(key, encoding, b"/" + piece + b"/")[1:-1]
    return piece


def _decoded(key: str, encoding: str, value: bytes) -> bytes:
    """A query is not dropped from a path, as that would choose more."""
    kept = re.sub(b"[?&#]", lambda found: b"%%%02X" % found[0][0], value)
    if key == "path":
        return value_of(kept, partial(Path, encoding=encoding))
    return value_of(b"?q=" + kept, partial(Parameter, name=b"q", encoding=encoding))


def _reader(key: str, layout: Layout, ip_table: Callable[[], str]) -> Reader | None:
    if key in PLACES:
        return partial(_place, key, ip_table)
    if key in PERIODS:
        return partial(_period, key, layout.date_order)
    if key == "path" or key.startswith(PARAMETER):
        return partial(_url_part, key, layout.encoding)
    return {"week": _week, "host": _host, "referer_host": _host, "device": _device, "page_id": _page}.get(key)


def _place(key: str, ip_table: Callable[[], str], value: str) -> set[str]:
    from fastparse.ranges import RangeTable
    from ipdata.places import CHINA, DIVISIONS

    known = RangeTable(ip_table()).names(PLACES.index(key))
    spellings = {value, DIVISIONS.get(value, value) if key == "province" else value}
    longer = [
        each for each in known if each[1].startswith(value) and re.fullmatch(_ENDING, each[1][len(value) :])
    ]
    # Also beside an exact one: 太原 is a town in Vietnam, and 太原市 what is meant.
    found = {name for _, name in known if name in spellings} | {
        name for land, name in longer if land == CHINA
    }
    if found := found or {name for _, name in longer}:
        return found
    from difflib import get_close_matches

    guess = "".join(f"Did you mean {close}? " for close in get_close_matches(value, {n for _, n in known}, 1))
    raise ValueError(f"{guess}The IP data has no such name; --by {key} lists those of your logs")


def _period(key: str, order: DateOrder, value: str) -> set[str]:
    text = printed_day(value) if value.lower() in ("today", "yesterday") else value
    if key == "month":
        text = re.sub(r"^(\d{4})(?:[-/.年](\d\d?)月?|(\d\d))$", r"\1-\2\3-01", text)
    if key == "hour":
        text = re.sub(r"(?<=\d)[ T](\d\d?)$", lambda found: f" {found[1]:0>2}:00:00", text)
    time = read_time(text.encode(), order, key == "hour")
    is_start = time and time[0][PERIODS[key] :] == "0000-01-01 00:00:00"[PERIODS[key] :]
    if not time or not is_start or (key == "hour" and not re.search(r":|^\d{10}$", text)):
        raise ValueError(f"Write it like {_EXAMPLES[key]}{', or * for any day' * (key == 'hour')}")
    return {time[0][: PERIODS[key]]}


def _week(value: str) -> set[str]:
    from datetime import date

    try:
        year, week = map(int, re.split("(?i)[- ]?w", value))
        return {f"{date.fromisocalendar(year, week, 4).year:04}-W{week:02}"}
    except (ValueError, OverflowError):
        raise ValueError("Write it like 2013-W29") from None


def _host(value: str) -> set[str]:
    host = value_of(value.encode(), partial(Host, is_bare=True)).decode()
    if host == "-" or re.search("[/?#].", value.split("//", 1)[-1]):
        raise ValueError("Write it like www.example.com; a whole address is in url or referer")
    return {host}


def _url_part(key: str, encoding: str, value: str) -> set[str]:
    """As typed too, since it may be a printed one."""
    return {value, _decoded(key, encoding, value.encode()).decode()} - {"-"}


def _device(value: str) -> set[str]:
    if value not in DEVICES:
        raise ValueError(f"It is {', '.join(DEVICES)} or -")
    return {value}


def _page(value: str) -> set[str]:
    if not re.fullmatch("[0-9]+", value):
        raise ValueError("It is digits")
    return {value}
