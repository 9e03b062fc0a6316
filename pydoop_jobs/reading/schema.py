"""What a run expects of its files, and what one of them turns out to be."""

from typing import NamedTuple

from pydoop_jobs.layouts.layout import Layout


class Expected(NamedTuple):
    layouts: tuple[Layout, ...]  # whose files share the result. The plan is made for the first.
    foreign: tuple[Layout, ...] = ()  # a file that shows one of these is refused
    example: str = ""  # the file in which their kind was recognised, unless it was given
    shown: Layout | None = None  # as that file has it


class FileSchema(NamedTuple):
    layout: Layout  # with the file's own separator and columns
    body_start: int = 0  # where titles and the header end
    is_guessed: bool = False  # the layout was neither given nor shown


class Fit(NamedTuple):
    """A layout as a file's head has it."""

    layout: Layout
    is_shown: bool  # whether the head could be told to be in it, with nothing else to go by
    header_end: int = 0
