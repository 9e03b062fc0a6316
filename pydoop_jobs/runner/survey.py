"""Finds out, from the head of one file, which layouts a run is to be planned for."""

from collections.abc import Iterator
from typing import NamedTuple

from pydoop_jobs.compiler.reading_options import ANY_LOG, RECOGNISED, layouts_named
from pydoop_jobs.errors import InputError
from pydoop_jobs.layouts.layout import Layout, Syntax
from pydoop_jobs.model.job import ANY_LAYOUT, ANY_OR_CSV
from pydoop_jobs.model.options import Options
from pydoop_jobs.reading.probe import recognise, refuse_foreign_format
from pydoop_jobs.reading.schema import Expected
from pydoop_jobs.reading.text import Text
from pydoop_jobs.storage.inputs import Inputs
from pydoop_jobs.storage.protocol import Entry, Piece, Storage

Layouts = tuple[Layout, ...]

_MOST_FILES = 100  # that are looked at


class Survey:
    """The largest file that shows a layout settles the kind. Tasks then probe each file for themselves."""

    def __init__(self, inputs: Inputs, options: Options, first: Layout) -> None:
        """`first` is the first of the layouts that there is a choice of."""
        self._inputs, self._options, self._first = inputs, options, first
        self._failures: list[str] = []

    def expected(self, name: str) -> Expected:
        """`name` is that of the run's layout, or of a choice of them."""
        first = self._first
        if name in RECOGNISED:
            return self._recognised(name)
        layouts = tuple(layouts_named(name, self._options))
        if name == ANY_LOG:
            return self._in_any(layouts)
        if first.syntax is Syntax.JSON:
            return self._in_json(layouts)
        # Any text passes for CSV, and no other layout.
        logs = (each for each in layouts_named(ANY_LAYOUT, {}) if each.name not in ("track", "csv"))
        return Expected(layouts, tuple(logs) if first.is_table else ())

    def advice(self, path: str, tried: tuple[Layout, ...], may_omit_layout: bool = False) -> str:
        from pydoop_jobs.reading.looks import advice_on

        for _, text in self._texts([file for file in self._inputs.files if file.path == path]):
            return advice_on(text, tried, may_omit_layout)
        return ""

    def _recognised(self, name: str) -> Expected:
        unknown = []
        for path, text in self._texts(self._inputs.files):
            if fit := recognise(text, layouts_named(name, self._options)):
                layouts, foreign = self._beside(fit.layout, name)
                return Expected(_with_keys(layouts, fit.layout, text), foreign, path, fit.layout)
            if text.whole_lines().strip(b" \t\r\n,;\x01") and b"\x01" not in text.head:
                unknown.append(path)
        if self._failures:
            raise InputError(self._failures[0])
        if unknown and name != ANY_OR_CSV and not {"rejects", "max_rejected"} & set(self._options):
            raise InputError(f"{unknown[0]}: its layout is not recognised. {self.advice(unknown[0], ())}")
        return Expected(*self._beside(self._first, name))

    def _beside(self, found: Layout, name: str) -> tuple[Layouts, Layouts]:
        """The layouts that share a result with this one, and the others. A lone file needs none of them."""
        wanted = ["track", "csv"] if name == ANY_OR_CSV and found.name in ("track", "csv") else [found.name]
        layouts = [next(layouts_named(each, self._options)) for each in wanted]
        every = layouts_named(name, self._options) if len(self._inputs.files) > 1 else ()
        others = [each for each in every if each.name not in wanted]
        layouts += [each for each in others if each.kind == found.kind]
        return tuple(layouts), tuple(each for each in others if each.kind != found.kind)

    def _in_json(self, layouts: Layouts) -> Expected:
        found, _, example, shown = self._in_any(layouts)
        ours = tuple(each for each in found if each.kind == found[0].kind)
        foreign = tuple(each for each in found if each.kind != found[0].kind)
        return Expected(ours, foreign, example, shown) if len(layouts) > 1 else Expected(ours)

    def _in_any(self, layouts: Layouts) -> Expected:
        """With the one that a file shows put first."""
        texts: list[Text] = []
        for path, text in self._texts(self._inputs.files):
            if fit := recognise(text, layouts):
                ordered = tuple(sorted(layouts, key=lambda each: each.name != fit.layout.name))
                return Expected(_with_keys(ordered, fit.layout, text), (), path, fit.layout)
            texts = texts or [text]
        return Expected(_with_keys(layouts, layouts[0], texts[0]) if texts else layouts)

    def _texts(self, files: list[Entry]) -> Iterator[tuple[str, Text]]:
        """A file that cannot be read is left for its task to report, if another shows the layout."""
        for file in sorted(files, key=lambda file: -file.size)[:_MOST_FILES]:
            try:
                piece = Piece(file.path, file.path, 0, 0, file.size)
                text = Text(piece, _FromTheStart(self._inputs.storages[file.path]), self._first.encoding)
                refuse_foreign_format(text)
                text.whole_lines()
            except InputError as error:
                self._failures.append(f"{file.path}: {error}")
            except OSError as error:
                self._failures.append(f"{file.path}: cannot read it: {error.strerror}")
            else:
                yield file.path, text


class _FromTheStart(NamedTuple):
    storage: Storage

    def blocks(self, path: str, start: int, stop: int) -> Iterator[bytes]:
        return self.storage.read(path)

    def is_as_listed(self, piece: Piece) -> bool:
        return True


def _with_keys(layouts: Layouts, found: Layout, text: Text) -> Layouts:
    """Those of JSON are the same for every file, so that a name means one thing throughout."""
    if found.syntax is not Syntax.JSON:
        return layouts
    from pydoop_jobs.reading.json_logs import keys_in

    keys = keys_in(text.whole_lines())
    return tuple(
        each._replace(columns=tuple(dict.fromkeys([*each.columns, *keys])), header=tuple(keys))
        if each.syntax is Syntax.JSON
        else each
        for each in layouts
    )
