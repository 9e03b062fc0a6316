"""Finds the files that the INPUT arguments name."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydoop_jobs.errors import InputError
from pydoop_jobs.storage import Entry, Location, Storage

_UNFINISHED = ("._COPYING_", ".tmp")
_MAGIC = re.compile(r"[*?\[]")


class Inputs(NamedTuple):
    files: list[Entry]
    skipped: int

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


def find_inputs(locations: Sequence[Location]) -> Inputs:
    finder = _Finder()
    for storage, path in locations:
        try:
            finder.add_input(storage, path, is_alone=len(locations) == 1)
        except PermissionError as error:
            raise InputError(f"cannot read the input {error.filename or path}: {error.strerror}") from None
    if not finder.files:
        raise finder.nothing_in("the input")
    return Inputs(list(finder.files.values()), len(finder.skipped))


def is_skipped(entry: Entry) -> bool:
    return entry.name.startswith(("_", ".")) or (entry.name.endswith(_UNFINISHED) and not entry.is_folder)


class _Finder:
    def __init__(self) -> None:
        self.files: dict[str, Entry] = {}
        self.skipped: set[str] = set()

    def add_input(self, storage: Storage, path: str, is_alone: bool) -> None:
        named = storage.status(path)
        # The shell expands `logs/*` to `logs/_SUCCESS` too, so a hidden name is read only if given alone.
        if named and is_skipped(named) and not is_alone:
            self.skipped.add(named.path)
            return
        matches = (
            [named] if named else [match for one in _alternatives(path) for match in _glob(storage, one)]
        )
        if not matches:
            raise InputError(
                f"the input {path} {'matches no file' if _MAGIC.search(path) else 'does not exist'}"
            )
        files = list(self._walk(storage, matches if named else self._visible(matches), ()))
        if not files:
            raise self.nothing_in(f"the input {path}")
        for file in files:
            self.files.setdefault(file.target or file.path, file)

    def nothing_in(self, place: str) -> InputError:
        why = f" ({len(self.skipped)} hidden or unfinished were skipped)" * bool(self.skipped)
        return InputError(f"{place} holds no file to read{why}")

    def _walk(self, storage: Storage, entries: list[Entry], above: tuple[str, ...]) -> Iterator[Entry]:
        for entry in entries:
            if not entry.is_folder:
                if entry.size < 0:
                    raise InputError(
                        f"the input {entry.path} is a pipe, a device or a broken link, not a file"
                    )
                yield entry
            elif (folder := entry.target or entry.path) not in above:  # else a link leads back up
                yield from self._walk(storage, self._visible(storage.entries(entry)), (*above, folder))

    def _visible(self, entries: list[Entry]) -> list[Entry]:
        self.skipped.update(entry.path for entry in entries if is_skipped(entry))
        return sorted(entry for entry in entries if not is_skipped(entry))


def _alternatives(pattern: str) -> list[str]:
    """Hadoop's globs have `{a,b}`."""
    group = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not group:
        return [pattern]
    head, tail = pattern[: group.start()], pattern[group.end() :]
    return [whole for choice in group[1].split(",") for whole in _alternatives(head + choice + tail)]


def _glob(storage: Storage, pattern: str) -> Iterator[Entry]:
    from fnmatch import fnmatchcase

    if found := storage.status(pattern):
        yield found
    if found or not _MAGIC.search(pattern):
        return
    parent, _, name = pattern.rpartition("/")
    is_root = parent.count("/") <= 2 * ("://" in parent)
    for folder in _glob(storage, parent + "/" * is_root):
        if folder.is_folder and (f"/{parent}".endswith(f"/{folder.name}") or not is_skipped(folder)):
            yield from (e for e in storage.entries(folder) if fnmatchcase(e.name, name.replace("[^", "[!")))
