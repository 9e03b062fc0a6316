"""Who views a page, and when: visits that overlap as on a busy site, through days with a rhythm."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pydoop_jobs.tools.generate.dice import Dice, Floats, Numbers, weighted_positions

DAY = 86_400
LONGEST_VISIT = 400  # views

_HOURLY_TRAFFIC = (
    30,
    16,
    9,
    6,
    5,
    7,
    14,
    28,
    52,
    78,
    92,
    88,
    76,
    82,
    88,
    90,
    86,
    74,
    68,
    80,
    96,
    100,
    86,
    56,
)
_RETURNING_SHARE = 0.08
_TAIL = 2.3  # visit lengths follow this power law: 2.3 views on average, so 2.5 a visitor
_MEAN_LENGTH = 2.3
_BATCH = 16_384  # views
# Above this many views a second, visitors click faster, so that unfinished visits fit in bounded memory.
_BUSIEST_RATE = 250


class Views(NamedTuple):
    visitor: Numbers
    visit: Numbers
    number: Numbers  # within the visit, from 0
    second: Numbers  # since the log's first midnight

    @property
    def key(self) -> Numbers:
        return self.visit * LONGEST_VISIT + self.number


def first_visits(dice: Dice, count: int, expected_views: float) -> Numbers:
    """Up to `count` different visitors, in order, who are spread over the log and sure to be in it."""
    visits = int(0.9 * expected_views / _MEAN_LENGTH)
    spread = np.arange(0, visits, max(1, visits // (2 * count + 100)))
    new = spread[~_is_returning(dice, spread)]
    return new if len(new) <= count else new[np.arange(count) * len(new) // count]


def _is_returning(dice: Dice, visits: Numbers) -> NDArray[np.bool_]:
    return dice.chance("returning", visits, _RETURNING_SHARE)


class Traffic:
    def __init__(self, dice: Dice, days: int, expected_views: float) -> None:
        self._dice = dice
        self._days = days
        self._pace = min(1.0, _BUSIEST_RATE * days * DAY / max(expected_views, 1))
        longest = int(np.clip(expected_views / 5, 2, LONGEST_VISIT))  # one visit must not fill a small log
        self._length_weights = np.cumsum(np.arange(1, longest + 1) ** -_TAIL)
        self._mean_length = _MEAN_LENGTH  # of the latest visits: the log's end cuts them shorter and shorter
        self._progress = 0.0
        self._visits = 0
        self._waiting = np.empty((4, 0), np.int64)  # rows as in Views, but with time in milliseconds

    def next_views(self, views_left: float) -> Views:
        """The next views in time order, paced so that the last day ends after about `views_left` more."""
        unplanned = max(views_left - self._waiting.shape[1], 1)
        count = max(1, int(min(_BATCH, unplanned / 4) / self._mean_length))
        step = (1 - self._progress) * min(count * self._mean_length / unplanned, 0.5)
        visits = np.arange(self._visits, self._visits + count)
        starts = self._time_at(self._progress + step * self._dice.fraction("start", visits))
        self._visits += count
        self._progress += step

        new = self._views_of(visits, starts)
        new = new.compress(new[3] < self._days * DAY * 1000, axis=1)
        self._mean_length = new.shape[1] / count

        views = np.concatenate([self._waiting, new], axis=1)
        is_due = views[3] <= self._time_at(np.array([self._progress]))[0]
        due, self._waiting = views.compress(is_due, axis=1), views.compress(~is_due, axis=1)
        visitor, visit, number, time = due.take(np.argsort(due[3], kind="stable"), axis=1)
        return Views(visitor, visit, number, time // 1000)

    def _views_of(self, visits: Numbers, starts: Numbers) -> Numbers:
        dice = self._dice
        visitors = np.where(_is_returning(dice, visits), dice.below("earlier visit", visits, visits), visits)
        # One length from each slice of the distribution, in random order: the mean then holds in small logs.
        slices = np.argsort(dice.bits("length order", visits))
        fractions = (slices + dice.fraction("length", visits)) / len(visits)
        lengths = 1 + weighted_positions(self._length_weights, fractions)

        visit = np.repeat(visits, lengths)
        first_view = np.repeat(np.cumsum(lengths) - lengths, lengths)
        number = np.arange(len(visit)) - first_view
        pauses = 2000 * self._pace * dice.rank("pause", visit * LONGEST_VISIT + number, 120)
        elapsed = np.cumsum(pauses.astype(np.int64))
        time = np.repeat(starts, lengths) + elapsed - elapsed[first_view]
        return np.stack([np.repeat(visitors, lengths), visit, number, time])

    def _time_at(self, progress: Floats) -> Numbers:
        """The millisecond by which this share of all visits has begun."""
        day, share_of_day = np.divmod(progress * self._days, 1)
        by_hour = np.cumsum([0, *_HOURLY_TRAFFIC])
        hour = np.interp(share_of_day * by_hour[-1], by_hour, np.arange(25))
        time: Numbers = np.minimum((day * 24 + hour) * 3_600_000, self._days * DAY * 1000 - 1).astype(
            np.int64
        )
        return time
