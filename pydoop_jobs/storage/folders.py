"""An output folder gets a whole result or none, and keeps who may read it and how it is stored."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.storage.protocol import Entry, Location, Pairs, parent_of
from pydoop_jobs.storage.refilling import MARKER, WORKSHOP, Contents, Refill, contents, is_content, new_token

_OURS = re.compile(r"_SUCCESS|(part|rejects)-.*|report\.(html|json)|\..*\.crc")
# A write to HDFS makes any missing parents, so only this shows that the workshop was removed meanwhile.
_FIRST_MADE = "first"


class OutputFolder:
    """The result is made in a private workshop beside the folder, and then takes the folder's place.

    Where that would lose something of the folder's, or not be one step, the folder is refilled instead.
    """

    def __init__(self, location: Location, inputs: list[Entry], overwrite: bool) -> None:
        self._storage, self._overwrite = location.storage, overwrite
        existing = location.status()
        self._place = Location(self._storage, (existing.target if existing else "") or location.path)
        self.path = self._place.path
        self._parent, name = Location(self._storage, parent_of(self.path)), self.path.rpartition("/")[2]
        self._aside = self._parent / f".{name}.replaced"
        self._token = new_token()
        self._beside = self.workshop = self._parent / f".{name[:50]}{WORKSHOP}{self._token}"
        self._refill = Refill(self._place, self._token)
        if existing is None and self._aside.status():  # a run was killed between two renames
            self._storage.rename(self._aside.path, self.path)
            existing = self._place.status()
        # An interrupted first result does not stand in the way of its rerun.
        self._was_interrupted = bool(existing and existing.is_folder and self._refill.recover())
        self._exists = existing is not None
        if existing:
            self._refuse_unless_replaceable(existing, inputs)

    @property
    def staging(self) -> Location:
        return self.workshop / "result"

    def __enter__(self) -> "OutputFolder":
        try:
            old = contents(self._place) if self._exists else {}
            self._open_workshop([entry.path for entry in old.values() if entry.is_folder])
            self._rehearse_access(old)
        except BaseException as error:
            self.__exit__(type(error))
            if isinstance(error, OSError):
                raise UsageError(f"cannot write {self.path}: {error.strerror}") from None
            raise
        return self

    def __exit__(self, failure: type[BaseException] | None = None, *_: object) -> None:
        try:
            self._storage.remove(self.workshop.path)
        except (OSError, JobError):
            if not failure:  # which is the one to tell of
                raise

    def has_result(self) -> bool:
        return (self._place / MARKER).status() is not None

    def publish(self) -> None:
        existing = self._place.status()
        exists = existing is not None
        if existing and not (existing.is_folder and self._may_replace()):
            raise self._created_meanwhile()
        made = self._seal()
        # Asked again, as the folder may have been changed while the job ran.
        if self._can_swap() if exists else self._storage.renames_at_once(self.staging.path):
            self._swap(exists, made)
            return
        try:
            with self._refill.locked():
                if exists or contents(self._place):
                    self._storage.copy_access(self._refill.beating(self._to_inherit(made)))
                self._refill.fill_from(self.staging, made)
        except (OSError, JobError):
            if not exists and self._place.status() and not self._place.entries():
                self._storage.remove(self.path)
            raise

    def _seal(self) -> Contents:
        self._storage.write((self.staging / MARKER).path, [])
        made = contents(self.staging)
        if (self.workshop / _FIRST_MADE).status() is None:
            raise JobError(f"the unfinished result in {self.workshop.path} was removed while the job ran")
        self._storage.sync([*(entry.path for entry in made.values()), self.staging.path])
        return made

    def _swap(self, exists: bool, made: Contents) -> None:
        if exists:
            self._refill.recover()
            self._storage.copy_access(self._to_inherit(made))
            self._storage.remove(self._aside.path)
            self._storage.replace(self.staging.path, self.path, self._aside.path)
        else:
            self._storage.rename(self.staging.path, self.path)
        self._storage.sync([self._parent.path])
        if exists:
            self._storage.remove(self._aside.path)

    def _to_inherit(self, made: Contents) -> Pairs:
        if not (self._may_replace() and self._is_job_output(Entry(self.path, 0, True))):
            raise self._created_meanwhile()
        return _counterparts(contents(self._place), made)

    def _created_meanwhile(self) -> JobError:
        return JobError(f"{self.path} was created by something else while the job ran, and is left as it is")

    def _may_replace(self) -> bool:
        return self._overwrite or (self._was_interrupted and not self.has_result())

    def _open_workshop(self, tables: list[str]) -> None:
        if not self._exists:
            return self._make_workshop()
        with suppress(OSError, JobError):  # as where only the folder itself is ours to write
            self._make_workshop()
            if self._can_swap() and all(map(self._can_make_again, tables)):
                return
        self.__exit__()
        self.workshop = self._place / f"{WORKSHOP}{self._token}"
        self._make_workshop()
        for table in tables:
            self._rehearse_moving_into(table)

    def _can_make_again(self, table: str) -> bool:
        self._storage.make_folder(trial := (self.staging / "trial").path)
        can = self._storage.stand_in(table, trial)
        self._storage.remove(trial)
        return can

    def _rehearse_moving_into(self, table: str) -> None:
        trial, moved = (self.staging / "trial").path, f"{table}/{WORKSHOP}{self._token}"
        self._storage.make_folder(trial)
        with self._refusing(f"files cannot be moved into {table}"):
            self._storage.rename(trial, moved)
        self._storage.remove(moved)

    def _make_workshop(self) -> None:
        self._storage.make_temporary_folder(self.workshop.path)
        for folder in (self.workshop / _FIRST_MADE, self.staging):
            self._storage.make_folder(folder.path)

    def _can_swap(self) -> bool:
        return (
            self.workshop == self._beside
            and self._storage.renames_at_once(self.staging.path)
            and self._storage.stand_in(self.path, self.staging.path)
        )

    def _rehearse_access(self, old: Contents) -> None:
        if model := next((entry for entry in old.values() if _kind(entry) in ("part", "rejects")), None):
            self._storage.write(trial := (self.staging / "trial").path, [])
            with self._refusing(f"new files cannot be given the group and permissions of {model.name}"):
                self._storage.copy_access([(model.path, trial)])
            self._storage.remove(trial)

    @contextmanager
    def _refusing(self, problem: str) -> Iterator[None]:
        """For a rehearsal, so that what would fail after the job is refused before it."""
        try:
            yield
        except (OSError, JobError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise UsageError(f"will not overwrite {self.path}: {problem}: {cause}") from None

    def _refuse_unless_replaceable(self, existing: Entry, inputs: list[Entry]) -> None:
        if not self._may_replace():
            raise UsageError(f"{self.path} already exists; --overwrite replaces it")
        inside = _comparable(self.path)
        if any(_comparable(path).startswith(inside) for file in inputs for path in (file.path, file.target)):
            raise UsageError(f"will not overwrite {self.path}: it holds the input")
        if not self._is_job_output(existing):
            raise UsageError(f"will not overwrite {self.path}: it is not an earlier job's output")

    def _is_job_output(self, folder: Entry) -> bool:
        """Empty, or a _SUCCESS and nothing but what jobs write. Only a report has folders."""
        if not folder.is_folder:
            return False
        entries = list(filter(is_content, self._storage.entries(folder)))
        names = {entry.name for entry in entries}
        return not entries or (
            MARKER in names
            and all(
                "report.json" in names and self._is_job_output(entry)
                if entry.is_folder
                else _OURS.fullmatch(entry.name)
                for entry in entries
            )
        )


def _counterparts(old: Contents, new: Contents) -> Pairs:
    """Each new entry with the old one of its name, or else of its kind, or else with an old part."""
    by_kind = {_kind(entry): entry for entry in reversed(old.values())}
    pairs = []
    for name, entry in new.items():
        model = old.get(name) or by_kind.get(_kind(entry)) or (not entry.is_folder and by_kind.get("part"))
        if model and not (entry.access and entry.access == model.access):
            pairs.append((model.path, entry.path))
    return pairs


def _kind(entry: Entry) -> str:
    return "/" if entry.is_folder else entry.name.partition("-")[0]


def _comparable(path: str) -> str:
    """Without the host, as one file system goes by several names."""
    return re.sub(r"://[^/]*", ":", path, count=1).rstrip("/") + "/"
