"""Finds the files that the INPUT arguments name."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydoop_jobs.errors import InputError
from pydoop_jobs.storage.protocol import Entry, Location, Storage, parent_of
from pydoop_jobs.storage.refilling import MARKER, is_journal

_UNFINISHED = ("._COPYING_", ".tmp")
_MAGIC = re.compile(r"[*?\[]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_CHOSEN = "\0"  # marks each part of a path that braces chose; no path can hold it
_MOST_ALTERNATIVES = 100_000
_MOST_NAMED = 5


class Inputs(NamedTuple):
    files: list[Entry]
    skipped: int
    storages: Mapping[str, Storage] = {}  # by each file's path

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


class _Absent(InputError):
    """An INPUT gave no file."""


def find_inputs(locations: Sequence[Location]) -> Inputs:
    return find_inputs_of_each([tuple(locations)])[0]


def find_inputs_of_each(runs: Sequence[tuple[Location, ...]]) -> list[Inputs]:
    """An INPUT that runs share is listed once. Those that give no file are told of together."""
    finders: dict[Location, _Finder] = {}
    absent: dict[str, _Absent] = {}
    for locations in runs:
        for location in (each for each in locations if each not in finders):
            finder, path = finders.setdefault(location, _Finder()), location.path
            try:
                finder.add_input(location.storage, path, is_alone=len(locations) == 1)
            except _Absent as error:
                absent[path] = error
            except OSError as error:
                raise InputError(
                    f"cannot read the input {error.filename or path}: {error.strerror}"
                ) from None
    if absent:
        first, *others = absent
        more = f" and {len(others) - _MOST_NAMED:,} more" * (len(others) > _MOST_NAMED)
        also = f". Nor is there a file for {', '.join(others[:_MOST_NAMED])}{more}" * bool(others)
        raise InputError(f"{absent[first]}{also}")
    found = {each: _together([finders[location] for location in each]) for each in dict.fromkeys(runs)}
    return [found[locations] for locations in runs]


def _together(finders: list["_Finder"]) -> Inputs:
    files: dict[str, Entry] = {}
    storages: dict[str, Storage] = {}
    for finder in finders:
        for real, file in finder.files.items():
            if real not in files:
                files[real], storages[file.path] = file, finder.storages[file.path]
    skipped = len(set().union(*(finder.skipped for finder in finders)))
    if not files:
        raise InputError(_nothing_in("the input", skipped))
    return Inputs(list(files.values()), skipped, storages)


def _nothing_in(place: str, skipped: int) -> str:
    return f"{place} holds no file to read" + f" ({skipped} hidden or unfinished were skipped)" * bool(
        skipped
    )


def is_skipped(entry: Entry) -> bool:
    return entry.name.startswith(("_", ".")) or (entry.name.endswith(_UNFINISHED) and not entry.is_folder)


class _Finder:
    """Of one INPUT."""

    def __init__(self) -> None:
        self.files: dict[str, Entry] = {}
        self.skipped: set[str] = set()
        self.storages: dict[str, Storage] = {}

    def add_input(self, storage: Storage, path: str, is_alone: bool) -> None:
        named = storage.status(path)
        # The shell expands `logs/*` to `logs/_SUCCESS` too, so a hidden name is read only if given alone.
        if named and is_skipped(named) and not is_alone:
            self.skipped.add(named.path)
            return
        files = self._files_under(storage, [named]) if named else self._files_matching(storage, path)
        if not files:
            raise _Absent(_nothing_in(f"the input {path}", len(self.skipped)))
        for file in files:
            if (real := file.target or file.path) not in self.files:
                self.files[real] = storage.identified(file)
                self.storages[file.path] = storage

    def _files_matching(self, storage: Storage, pattern: str) -> list[Entry]:
        """A choice that spells out a whole part of the path must give a file: it may be a day asked for."""
        choices: dict[tuple[str, ...], list[str]] = {}
        for one in _alternatives(pattern):
            spelled = tuple(part for part in one.split("/") if _CHOSEN in part and not _MAGIC.search(part))
            choices.setdefault(spelled, []).append(one.replace(_CHOSEN, ""))
        files = []
        for spelled, paths in choices.items():
            matches = [match for path in paths for match in _glob(storage, path)]
            found = self._files_under(storage, self._visible(matches))
            if not found and (spelled or len(choices) == 1):
                path = paths[0] if spelled else pattern
                if matches:
                    raise _Absent(_nothing_in(f"the input {path}", len(self.skipped)))
                raise _Absent(
                    f"the input {path} {'matches no file' if _MAGIC.search(path) else 'does not exist'}"
                )
            files += found
        return sorted(files, key=_walking_order)

    def _files_under(self, storage: Storage, entries: list[Entry]) -> list[Entry]:
        """Each folder is listed once, by its shortest path, however many links lead to it."""
        waiting, listed, files = deque(entries), set(), []
        while waiting:
            entry = _reachable(waiting.popleft())
            if not entry.is_folder:
                if entry.size < 0:
                    raise InputError(
                        f"the input {entry.path} is a pipe or a device, not a file: "
                        "give - as the INPUT, and send it to stdin"
                    )
                files.append(entry)
            elif (real := entry.target or entry.path) not in listed:
                listed.add(real)
                waiting += self._visible(_entries(storage, entry))
        return sorted(files, key=_walking_order)

    def _visible(self, entries: list[Entry]) -> list[Entry]:
        self.skipped.update(entry.path for entry in entries if is_skipped(entry))
        return sorted(entry for entry in entries if not is_skipped(entry))


def _walking_order(file: Entry) -> list[str]:
    return file.path.split("/")


def _entries(storage: Storage, folder: Entry) -> list[Entry]:
    entries = storage.entries(folder)
    if any(map(is_journal, entries)) and not any(entry.name == MARKER for entry in entries):
        raise InputError(
            f"the input {folder.path} is a result that is half replaced. If the run that writes it has "
            "stopped, run that again."
        )
    return entries


def _reachable(entry: Entry) -> Entry:
    if entry.obstacle:
        raise InputError(f"the input {entry.path} is a broken link, or out of reach: {entry.obstacle}")
    return entry


def _alternatives(pattern: str) -> list[str]:
    """Hadoop's globs have `{a,b}`."""
    waiting, found = [pattern], list[str]()
    while waiting:
        if len(waiting) + len(found) > _MOST_ALTERNATIVES:
            raise InputError(f"the braces in {pattern[:200]} give over {_MOST_ALTERNATIVES:,} alternatives")
        one = waiting.pop()
        if group := _BRACES.search(one):
            head, tail = one[: group.start()], one[group.end() :]
            choices = group[1].replace("/", f"{_CHOSEN}/").split(",")
            waiting += [head + choice + _CHOSEN + tail for choice in reversed(choices)]
        else:
            found.append(one)
    return list(dict.fromkeys(found))


def _glob(storage: Storage, pattern: str) -> Iterator[Entry]:
    from fnmatch import fnmatchcase

    if found := storage.status(pattern):
        yield found
    if found or not _MAGIC.search(pattern):
        return
    parent, name = parent_of(pattern), pattern.rpartition("/")[2].replace("[^", "[!")
    listed = set()  # however many links lead to each
    for folder in _glob(storage, parent):
        is_wanted = parent.endswith(f"/{folder.name}") or not is_skipped(folder)
        if (
            is_wanted
            and _reachable(folder).is_folder
            and (real := folder.target or folder.path) not in listed
        ):
            listed.add(real)
            yield from (entry for entry in sorted(_entries(storage, folder)) if fnmatchcase(entry.name, name))
