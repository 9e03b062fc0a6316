"""The conditions of --where, --from and --to, parsed."""

import os
import re
from typing import NamedTuple

from fastparse.decimals import read_decimal
from fastparse.times import DateOrder, read_time
from pydoop_jobs.errors import UsageError
from pydoop_jobs.model.names import TIME, Name
from pydoop_jobs.model.options import Options, as_list

_BEYOND_ANY = 10**37
_DAY = 86400
_FORMS = "write DIM=VALUE, DIM=A,B, DIM!=*TEXT*, DIM~REGEX or DIM>=NUMBER"


class Choice(NamedTuple):
    values: frozenset[bytes]
    wildcards: frozenset[tuple[bytes, ...]]  # the pieces between their stars


class Pattern(NamedTuple):
    pattern: bytes


class Numbers(NamedTuple):
    """In units of a decimal's last place."""

    least: int
    greatest: int


class Times(NamedTuple):
    first: int
    last: int


class Filter(NamedTuple):
    text: str  # as it was given
    name: Name
    test: Choice | Pattern | Numbers | Times
    is_negated: bool = False
    is_standing: bool = False  # from the config file, so it is skipped where the layout lacks its column
    # A choice as the derived dimension of that name reads it, or why it can never hold there.
    derived: Choice | str | None = None


def parse_filter(text: str) -> Filter:
    match = re.fullmatch(r"\s*([^=!<>~]+?)\s*(![=~]|>=|<=|==?|[<>~])(.*)", text, re.DOTALL)
    if not match:
        raise UsageError(f"cannot read the condition {text!r}: {_FORMS}")
    operator, rest = match[2], match[3]
    try:
        test = _numbers(operator, rest) if operator[0] in "<>" else _choice_or_pattern(operator, rest)
    except ValueError as error:
        raise UsageError(f"cannot read the condition {text!r}: {error}") from None
    return Filter(text, Name(match[1]), test, operator[0] == "!")


def option_filters(options: Options) -> list[Filter]:
    try:
        standing = [parse_filter(text) for text in as_list(options.get("standing", []))]
    except UsageError as error:
        raise UsageError(f"in the config file's where: {error}") from None
    given = map(parse_filter, as_list(options.get("where", [])))
    return [*given, *(each._replace(is_standing=True) for each in standing), *day_filters(options)]


def _encoded(text: str) -> bytes:
    """Whatever the locale."""
    return text.encode(errors="surrogateescape")


def _choice_or_pattern(operator: str, rest: str) -> Choice | Pattern:
    if "~" in operator:
        from fastparse.regexes import compiled

        if not rest:
            raise ValueError("the regular expression is empty; is a variable unset?")
        compiled(_encoded(rest))
        return Pattern(_encoded(rest))
    choices = {
        tuple(_encoded(re.sub(r"\\([,*])", r"\1", piece)) for piece in _cut(value.strip(" ") or "-", "*"))
        for value in _cut(rest, ",")
    }
    values = frozenset(pieces[0] for pieces in choices if len(pieces) == 1)
    return Choice(values, frozenset(pieces for pieces in choices if len(pieces) > 1))


def _cut(text: str, mark: str) -> list[str]:
    return re.split(rf"(?<!\\)[{mark}]", text)


def _numbers(operator: str, rest: str) -> Numbers:
    if (bound := read_decimal(_encoded(rest.strip()))) is None:
        raise ValueError(f"{operator} compares numbers, such as 1500 or 9.5; for days, give --from and --to")
    strict = "=" not in operator
    return Numbers(bound + strict, _BEYOND_ANY) if ">" in operator else Numbers(-_BEYOND_ANY, bound - strict)


def day_filters(options: Options) -> list[Filter]:
    if "from_day" not in options and "to_day" not in options:
        return []
    first = printed_day(options.get("from_day", "0001-01-01"))
    last = printed_day(options.get("to_day", "9999-12-31"))
    if first > last:
        raise UsageError(f"--from {first} is after --to {last}")
    text = " ".join([f"--from {first}"] * ("from_day" in options) + [f"--to {last}"] * ("to_day" in options))
    return [Filter(text, TIME, Times(_day(first)[1], _day(last)[1] + _DAY - 1))]


def printed_day(text: str) -> str:
    if text.lower() in ("today", "yesterday"):
        from datetime import date, timedelta

        return str(date.today() - timedelta(days=text.lower() == "yesterday"))
    return _day(text)[0]


def _day(text: str) -> tuple[str, int]:
    time = read_time(os.fsencode(text.strip()), DateOrder.UNKNOWN)
    if time is None or time[1] % _DAY:
        raise UsageError(f"{text!r} is not a day: write it like 2013-07-21")
    return time[0][:10], time[1]
