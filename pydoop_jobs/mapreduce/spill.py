"""Blocks set aside in a temporary file, to keep memory bounded."""

import os
from collections.abc import Hashable, Iterator
from contextlib import suppress

from pydoop_jobs.errors import JobError


class Spill:
    def __init__(self) -> None:
        import tempfile

        self._file = tempfile.TemporaryFile(prefix="pydoop-jobs-")  # noqa: SIM115  (closed when dropped)
        self._folder = tempfile.gettempdir()
        self.places: dict[Hashable, list[tuple[int, int]]] = {}

    def __del__(self) -> None:
        with suppress(OSError, AttributeError):
            self._file.close()

    def add(self, key: Hashable, block: bytes) -> None:
        if block:
            self.places.setdefault(key, []).append((self._file.tell(), len(block)))
            try:
                self._file.write(block)
                self._file.flush()
            except OSError as error:
                raise JobError(
                    f"cannot spill to {self._folder}: {error.strerror}. $TMPDIR names the folder."
                ) from None

    def blocks(self, key: Hashable) -> Iterator[bytes]:
        for offset, length in self.places.get(key, ()):
            yield os.pread(self._file.fileno(), length, offset)
