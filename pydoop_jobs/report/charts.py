"""Charts over time as inline SVG, drawn by leather and restyled by the page's style sheet."""

import re
from collections.abc import Callable, Sequence
from xml.etree import ElementTree

import leather

WIDTH, HEIGHT = 520, 250
LEGEND_HEIGHT = 18  # leather leaves this free above two series
MOST_COLUMNS = 62  # more periods than this are drawn as lines
MOST_TICKS = 7
COLOURS = ("#7fb0e0", "#173f6e")
_TICK_STEPS = (1, 2, 3, 4, 6, 12, 24, 48, 72, 96)  # whole parts of a day, when periods are hours
_EXCESS_DIGITS = re.compile(r"(\.\d\d)\d+")


class _NoLegend:
    """The page writes the legend, since leather misjudges the width of Chinese text."""

    def legend_to_svg(self, series: object, palette: object) -> list[object]:
        return []


class _Columns(_NoLegend, leather.Columns):
    pass


class _Line(_NoLegend, leather.Line):
    pass


def time_chart(
    keys: Sequence[str], series: Sequence[Sequence[float | None]], format_value: Callable[[float], str]
) -> str:
    """Draws one or two series, the second in front, with a value or None for each day or hour in `keys`."""
    as_columns = len(keys) <= MOST_COLUMNS
    places: Sequence[str | int] = keys if as_columns else range(len(keys))
    chart = leather.Chart()
    for values, colour in zip(series, COLOURS, strict=False):
        points = list(zip(places, values, strict=True))
        if as_columns:
            chart.add_series(leather.Series(points), _Columns(colour))
        else:
            chart.add_series(leather.Series(_double_lone_points(points)), _Line(colour))

    step = next(step for step in _TICK_STEPS if step * MOST_TICKS >= len(keys))
    chart.set_x_scale(leather.Ordinal(places))
    ticks = [index for index in range(len(keys)) if (index + int(keys[0][11:] or 0)) % step == 0]
    chart.add_x_axis([places[index] for index in ticks], lambda _, n, __: _tick_text(keys[ticks[n]]))

    highest = max(value or 0 for values in series for value in values)
    scale = leather.Linear(0, max(highest, 4))
    chart.set_y_scale(scale)
    whole_ticks = [tick for tick in scale.ticks() if tick == int(tick)]
    chart.add_y_axis(whole_ticks, lambda value, _, __: format_value(float(value)))

    drawing = ElementTree.tostring(chart.to_svg_group(WIDTH, HEIGHT), encoding="unicode")
    # leather leaves a margin of 5% of the width; the right-hand one is kept for the last tick's text.
    margin = WIDTH // 20
    top = margin if len(series) > 1 else margin - LEGEND_HEIGHT
    view = f"{margin - 8} {top} {WIDTH - margin + 8} {HEIGHT - margin - top + 6}"
    drawing = _EXCESS_DIGITS.sub(r"\1", drawing)
    return f'<svg viewBox="{view}" aria-hidden="true">{drawing}</svg>'


def _double_lone_points(
    points: list[tuple[str | int, float | None]],
) -> list[tuple[str | int, float | None]]:
    """A line of one point is invisible; one from a point to itself shows as a dot."""
    doubled = []
    for index, point in enumerate(points):
        starts_line = index == 0 or points[index - 1][1] is None
        doubled += [point, point] if starts_line else [point]
    return doubled


def _tick_text(key: str) -> str:
    """The month and day, or the hour if it is not midnight. The caption gives the rest."""
    day, _, hour = key.partition(" ")
    return day[5:] if hour in ("", "00") else f"{hour}:00"
