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
    # The shell expands `logs/*` to `logs/_SUCCESS` too, so a name is no reason to read a file, unless it is the only one.
    finder = _Finder()
    for storage, path in locations:
        named = storage.status(path)
        matches = (
            [named] if named else [match for one in _alternatives(path) for match in _glob(storage, one)]
        )
        if not matches:
            raise InputError(
                f"the input {path} does not exist"
                if not _MAGIC.search(path)
                else f"the input {path} matches no file"
            )
        before = finder.files_seen
        for entry in matches:
            finder.add(storage, entry, is_wanted=entry is named and len(locations) == 1)
        if finder.files_seen == before and not (named and is_skipped(named)):
            raise InputError(f"the input {path} holds no file to read{finder.why_not()}")
    if not finder.files:
        raise InputError(f"the input holds no file to read{finder.why_not()}")
    return Inputs(list(finder.files.values()), len(finder.skipped))


def is_skipped(entry: Entry) -> bool:
    return entry.name.startswith(("_", ".")) or (entry.name.endswith(_UNFINISHED) and not entry.is_folder)


class _Finder:
    def __init__(self) -> None:
        self.files: dict[str, Entry] = {}
        self.skipped: set[str] = set()
        self.files_seen = 0

    def add(
        self, storage: Storage, entry: Entry, is_wanted: bool = False, above: tuple[str, ...] = ()
    ) -> None:
        identity = entry.target or entry.path
        if is_skipped(entry) and not is_wanted:
            self.skipped.add(entry.path)
        elif entry.is_folder:
            for child in sorted(storage.entries(entry)) if identity not in above else ():
                self.add(storage, child, above=(*above, identity))
        elif entry.size < 0:
            raise InputError(f"the input {entry.path} is a pipe, a device or a broken link, not a file")
        else:
            self.files.setdefault(identity, entry)
            self.files_seen += 1

    def why_not(self) -> str:
        return f" ({len(self.skipped)} hidden or unfinished were skipped)" if self.skipped else ""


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
    for folder in _glob(storage, parent if parent.count("/") > 2 * ("://" in parent) else parent + "/"):
        if folder.is_folder and (
            folder.path.rstrip("/") == parent or parent.endswith("/" + folder.name) or not is_skipped(folder)
        ):
            yield from (
                e for e in sorted(storage.entries(folder)) if fnmatchcase(e.name, name.replace("[^", "[!"))
            )
