"""An output folder appears whole or not at all: it is filled under a hidden name, then renamed."""

import os
import re

from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.storage import Entry, Location

_OURS = re.compile(r"_SUCCESS|(part|rejects)-.*|report\.(html|json)|\..*\.crc")


class OutputFolder:
    def __init__(self, location: Location, inputs: list[Entry], overwrite: bool) -> None:
        self._storage, self._overwrite = location.storage, overwrite
        existing = self._storage.status(location.path)
        self.path = (existing.target if existing else "") or location.path
        parent, _, name = self.path.rpartition("/")
        self.staging = Location(self._storage, f"{parent}/.{name[:50]}.unfinished-{os.urandom(6).hex()}")
        self._aside = f"{parent}/.{name}.replaced"
        if existing is None and self._storage.status(self._aside):  # a run was killed between two renames
            self._storage.rename(self._aside, self.path)
            existing = self._storage.status(self.path)
        if existing:
            self._refuse_unless_replaceable(existing, inputs)

    def __enter__(self) -> "OutputFolder":
        try:
            self._storage.make_temporary_folder(self.staging.path)
        except OSError as error:
            raise UsageError(f"cannot write {self.path}: {error.strerror}") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._storage.remove(self.staging.path)

    def publish(self) -> None:
        self._storage.write((self.staging / "_SUCCESS").path, [])
        existing = self._storage.status(self.path)
        if existing is None:
            self._storage.rename(self.staging.path, self.path)
        elif self._overwrite and self._is_job_output(existing):
            self._storage.remove(self._aside)
            self._storage.replace(self.staging.path, self.path, self._aside)
            self._storage.remove(self._aside)
        else:
            raise JobError(
                f"{self.path} was created by something else while the job ran, and is left as it is"
            )

    def _refuse_unless_replaceable(self, existing: Entry, inputs: list[Entry]) -> None:
        if not self._overwrite:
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
        entries = self._storage.entries(folder)
        names = {entry.name for entry in entries}
        return not entries or (
            "_SUCCESS" in names
            and all(
                "report.json" in names and self._is_job_output(entry)
                if entry.is_folder
                else _OURS.fullmatch(entry.name)
                for entry in entries
            )
        )


def _comparable(path: str) -> str:
    """Without the host, as one file system goes by several names."""
    return re.sub(r"://[^/]*", ":", path, count=1).rstrip("/") + "/"
