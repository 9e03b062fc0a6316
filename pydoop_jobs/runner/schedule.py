"""Turns a request that may hold `{day}` into runs whose paths and days are plain."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, cast

from pydoop_jobs.errors import UsageError
from pydoop_jobs.model.days import days_in, holds_day, is_range, on_day
from pydoop_jobs.model.options import Options, PathName

_WRITTEN = {"output": "-o", "rejects": "--rejects", "html": "--html", "summary": "--summary"}
_BOUNDS = ("from_day", "to_day")


class Order(NamedTuple):
    inputs: tuple[str, ...]
    options: Options


def is_backfill(options: Options) -> bool:
    """Whether each day of a range gets a result of its own."""
    return is_range(options.get("day", "")) and holds_day(os.fspath(options.get("output", "")))


def settle_day(options: Options) -> None:
    """Once, so that midnight cannot part the input's day from the output's."""
    if "day" in options:
        days = days_in(options["day"])
        options["day"] = f"{days[0]}..{days[-1]}" if is_range(options["day"]) else days[0]


def orders_for(inputs: Sequence[str], options: Options) -> list[Order]:
    """One or, in a backfill, one a day."""
    if "day" not in options:
        return [_order(inputs, options, [None])]
    days, texts = days_in(options["day"]), _texts(options, (*_WRITTEN, *_BOUNDS))
    if not any(map(holds_day, [*inputs, *texts.values()])):
        raise UsageError(
            "--day fills in {day}, which no path holds. To count only that day's lines, give --from and --to"
        )
    if not is_backfill(options):
        return [_order(inputs, options, days)]
    orders = [_order(inputs, options | {"day": day}, [day]) for day in days]
    for key, flag in _WRITTEN.items():
        is_one_for_all = key == "summary" and not holds_day(texts.get(key, ""))
        if key in texts and not is_one_for_all:
            paths = [_texts(order.options, [key])[key] for order in orders]
            if both := _alike(days, paths):
                raise UsageError(
                    f"{both} would write the same {flag} {texts[key]}: put the whole {{day}} in it"
                )
    questions = [(order.inputs, *_texts(order.options, _BOUNDS).values()) for order in orders]
    if both := _alike(days, questions):
        raise UsageError(f"{both} would count the same lines: put {{day}} in an INPUT, or in --from and --to")
    return orders


def summary_path(options: Options) -> str | None:
    """That of the whole request. There is none where each day of a backfill has its own."""
    if "summary" not in options:
        return None
    path = _not_empty(options["summary"])
    if not holds_day(path):  # so a mistake in --day can be told in it
        return path
    settle_day(options)
    if is_backfill(options):
        return None
    return _one_path("summary", path, days_in(options["day"]) if "day" in options else [None])


def _order(inputs: Sequence[str], options: Options, days: Sequence[str | None]) -> Order:
    plain = {key: _one_path(key, path, days) for key, path in _texts(options, _WRITTEN).items()}
    for key, text in _texts(options, _BOUNDS).items():
        plain[key] = on_day(text, days[0 if key == "from_day" else -1])
    names = (on_day(_not_empty(name), day) for day in days for name in inputs)
    return Order(tuple(dict.fromkeys(names)), cast(Options, {**options, **plain}))


def _one_path(key: str, path: str, days: Sequence[str | None]) -> str:
    first, *others = {on_day(_not_empty(path), day) for day in days}
    if others:
        raise UsageError(
            f"{_WRITTEN[key]} {path} differs from day to day, but this range has one result. "
            "For one a day, put {day} in -o too"
        )
    return first


def _texts(options: Options, keys: Iterable[str]) -> dict[str, str]:
    given = cast(Mapping[str, PathName], options)
    return {key: os.fspath(given[key]) for key in keys if key in given}


def _not_empty(path: PathName) -> str:
    if not os.fspath(path):
        raise UsageError("a path is empty; is a variable unset?")
    return os.fspath(path)


def _alike(days: list[str], values: Sequence[object]) -> str:
    """The first two days that share a value, if any do."""
    first_with: dict[object, str] = {}
    for day, value in zip(days, values, strict=True):
        if (first := first_with.setdefault(value, day)) != day:
            return f"{first} and {day}"
    return ""
