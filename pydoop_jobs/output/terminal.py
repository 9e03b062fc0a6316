"""A table for people to read, aligned also where the text is Chinese."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from pydoop_jobs.model.question import Heading

_WIDEST = 80  # a longer value pushes its own row out, not the whole column
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """Log text must not be able to steer the terminal."""
    return _CONTROLS.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return int(wcswidth(text))


def aligned(heading: Heading, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The first block sets the widths, so that a result of any size can stream."""
    widths: list[int] = []
    for block in chain(blocks, [b""]):
        rows = [list(map(_shown, row)) for row in heading.rows_of(block)]
        if not widths:
            widths = [
                min(_WIDEST, max(map(_width, column))) for column in zip(heading.names, *rows, strict=True)
            ]
            rows = [heading.names, ["-" * width for width in widths], *rows]
        yield "".join(_line(row, widths, len(heading.texts)) for row in rows).encode()


def _shown(value: Any) -> str:
    return (
        harmless(value)
        if isinstance(value, str)
        else "-"
        if value is None
        else format(value, "," if isinstance(value, int) else ",f")
    )


def _line(row: list[str], widths: list[int], texts: int) -> str:
    cells = []
    for number, (cell, width) in enumerate(zip(row, widths, strict=True)):
        padding = " " * (width - _width(cell))
        cells.append(cell + padding if number < texts else padding + cell)
    return "  ".join(cells).rstrip() + "\n"
