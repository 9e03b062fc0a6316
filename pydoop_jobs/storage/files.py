"""A single local file, such as the summary or the page: written whole, and only over one of its own kind."""

import errno
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.storage.access import copy_access
from pydoop_jobs.storage.disk import LocalStorage

_HEAD = 1 << 16


class OutputFile:
    def __init__(self, name: str, kind: str, is_of_kind: Callable[[bytes], object]) -> None:
        """Checked before the job, so that a typo neither wastes a scan nor costs a log."""
        self.name, self.path = name, os.path.realpath(name)
        self._is_stream = os.path.exists(name) and (not os.path.isfile(name) or _names_a_descriptor(name))
        if obstacle := _obstacle(name, os.path.dirname(self.path)):
            raise UsageError(f"cannot write the file {name}: {obstacle}")
        if self.has_result() and not is_of_kind(LocalStorage().read_range(name, 0, _HEAD)):
            raise UsageError(
                f"will not write {name}: it is not an earlier {kind}, and may be one of the input files"
            )

    def has_result(self) -> bool:
        return not self._is_stream and os.path.exists(self.path) and os.path.getsize(self.path) > 0

    def refuse_if_among(self, real_inputs: Iterable[str]) -> None:
        if self.path in real_inputs:
            raise UsageError(f"will not write {self.name}: it is one of the input files")

    def write(self, content: bytes) -> None:
        try:
            if self._is_stream or not self._replace(content):
                self._write_directly(content)
        except OSError as error:
            raise JobError(f"cannot write {self.name}: {error.strerror}") from None

    def _replace(self, content: bytes) -> bool:
        """False where the file is this user's to write but not to replace, or is mounted into a container."""
        folder, name = os.path.split(self.path)
        draft, exists = f"{folder}/.{name[:50]}.unfinished-{os.urandom(6).hex()}", os.path.exists(self.path)
        try:
            with open(draft, "xb", opener=partial(os.open, mode=0o600 if exists else 0o666)) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if exists:
                copy_access(self.path, draft)
                if os.stat(draft).st_uid != os.stat(self.path).st_uid:
                    return False
            os.replace(draft, self.path)
        except OSError as error:
            if exists and error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY):
                return False
            raise
        finally:
            with suppress(OSError):
                os.unlink(draft)
        LocalStorage().sync([folder])
        return True

    def _write_directly(self, content: bytes) -> None:
        if self._is_stream:
            with open(self.name, "ab") as stream:
                stream.write(content)
            return
        with open(self.path, "r+b") as file:
            os.posix_fallocate(file.fileno(), 0, len(content))  # a full disk shows before a byte changes
            file.write(content)
            file.truncate()


def _obstacle(name: str, folder: str) -> str:
    if os.path.isdir(name):
        return "it is a folder"
    if os.path.exists(name):
        return "" if os.access(name, os.W_OK) else "you may not change it"
    if not os.path.isdir(folder):
        return f"there is no folder {folder}"
    return "" if os.access(folder, os.W_OK) else f"you may not write in {folder}"


def _names_a_descriptor(name: str) -> bool:
    """As /dev/stderr does, which may stand for a scheduler's log file."""
    return os.path.abspath(name).startswith(("/dev/std", "/dev/fd/", "/proc/"))
