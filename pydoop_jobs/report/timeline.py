"""Chooses the days or hours that a chart spans."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

# An outlying period is a stray only while those on its side hold under this share of the views.
STRAY_SHARE = 0.01


class Unit(NamedTuple):
    """A length of period. Periods are numbered, so that neighbours differ by one."""

    name: str
    per_day: int
    longest_gap: int
    most_charted: int

    def number(self, key: str) -> int | None:
        """The number of `2013-07-21` or `2013-07-21 09`; None for a key that is no time."""
        try:
            return date.fromisoformat(key[:10]).toordinal() * self.per_day + int(key[11:] or 0)
        except ValueError:
            return None

    def key(self, number: int) -> str:
        ordinal, hour = divmod(number, self.per_day)
        day = date.fromordinal(ordinal).isoformat()
        return day if self.per_day == 1 else f"{day} {hour:02}"


DAY = Unit("day", per_day=1, longest_gap=14, most_charted=366)
HOUR = Unit("hour", per_day=24, longest_gap=48, most_charted=14 * 24)


def main_span(views: Mapping[str, int], unit: Unit) -> range:
    """The periods from first to last, less strays: one wrong clock must not flatten the chart."""
    periods = [(number, count) for key, count in views.items() if (number := unit.number(key)) is not None]
    if not periods:
        return range(0)
    periods.sort()
    allowance = STRAY_SHARE * sum(count for _, count in periods)
    return range(_edge(periods, allowance, unit), _edge(periods[::-1], allowance, unit) + 1)


def charted_keys(views: Mapping[str, int], unit: Unit) -> list[str]:
    """The latest periods of the main span, including those with no views."""
    return [unit.key(number) for number in main_span(views, unit)[-unit.most_charted :]]


def _edge(periods: list[tuple[int, int]], allowance: float, unit: Unit) -> int:
    """The first period that is not cut off from the bulk of the views by a long gap."""
    edge = previous = periods[0][0]
    passed = 0
    for number, count in periods:
        if passed >= allowance:
            break
        if abs(number - previous) > unit.longest_gap:
            edge = number
        previous = number
        passed += count
    return edge
