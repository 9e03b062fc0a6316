"""What a run needs from a file system, and the local one."""

import errno
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, Protocol


class Extent(NamedTuple):
    start: int
    end: int
    hosts: tuple[str, ...]


class Entry(NamedTuple):
    path: str
    size: int
    is_folder: bool
    extents: tuple[Extent, ...] = ()  # where its blocks are stored, if that is known
    target: str = ""  # the real path, if this one passes through a link

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Storage(Protocol):
    """Paths are absolute, with `/` between their parts. Failures raise OSError or JobError."""

    def status(self, path: str) -> Entry | None: ...

    def entries(self, folder: Entry) -> list[Entry]: ...

    def read(self, path: str) -> Iterator[bytes]: ...

    def write(self, path: str, blocks: Iterable[bytes]) -> None: ...

    def make_folder(self, path: str) -> None: ...

    def make_temporary_folder(self, path: str) -> None:
        """One that should not outlive this process for long, however it ends."""

    def remove(self, path: str) -> None:
        """With all in it, if it exists."""

    def rename(self, source: str, target: str) -> None:
        """Never replaces a file, nor a folder that holds anything."""

    def replace(self, source: str, target: str, aside: str) -> None:
        """Put `source` in the place of `target`, which ends up at `source` or `aside`."""


class Location(NamedTuple):
    storage: Storage
    path: str

    def __truediv__(self, name: str) -> "Location":
        return Location(self.storage, f"{self.path.rstrip('/')}/{name}")

    def entries(self) -> list[Entry]:
        return sorted(self.storage.entries(Entry(self.path, 0, True)))


def local_path(path: str) -> str:
    """For a path with no scheme or with `file:`."""
    if path.startswith("file:"):
        path = path.removeprefix("file:").removeprefix("//localhost").removeprefix("//")
    # `link/..` is not `.`
    return os.path.realpath(path) if ".." in path.split("/") else os.path.abspath(path)


class LocalStorage:
    def __init__(self) -> None:
        self._held: dict[str, int] = {}

    def status(self, path: str) -> Entry | None:
        try:
            return self._entry(path, os.stat(path), os.path.realpath(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def entries(self, folder: Entry) -> list[Entry]:
        found, real = [], os.path.realpath(folder.path)
        for item in os.scandir(folder.path):
            target = os.path.realpath(item.path) if item.is_symlink() else os.path.join(real, item.name)
            try:
                found.append(self._entry(item.path, item.stat(), target))
            except FileNotFoundError:  # a broken link, or just renamed: an error only if it is wanted
                found.append(Entry(item.path, -1, False, (), target))
        return found

    def _entry(self, path: str, status: os.stat_result, target: str) -> Entry:
        size = status.st_size if stat.S_ISREG(status.st_mode) else -1
        return Entry(path, size, stat.S_ISDIR(status.st_mode), (), target)

    def read(self, path: str) -> Iterator[bytes]:
        with open(path, "rb", buffering=0) as file:
            yield from iter(lambda: file.read(1 << 20), b"")

    def write(self, path: str, blocks: Iterable[bytes]) -> None:
        with open(path, "wb") as file:
            file.writelines(blocks)

    def make_folder(self, path: str) -> None:
        os.makedirs(path, exist_ok=True)

    def make_temporary_folder(self, path: str) -> None:
        """It is locked while in use. Unlocked ones of the same stem, left by a killed run, are removed."""
        import fcntl

        parent, name = os.path.split(path)
        os.makedirs(parent, exist_ok=True)
        for left in os.scandir(parent):
            if left.name.rpartition("-")[0] == name.rpartition("-")[0] and left.is_dir(follow_symlinks=False):
                with suppress(OSError):
                    self._remove_if_abandoned(left.path)
        os.mkdir(path)
        self._held[path] = os.open(path, os.O_RDONLY)
        with suppress(OSError):  # NFS cannot lock a folder; then none is ever taken for abandoned
            fcntl.flock(self._held[path], fcntl.LOCK_EX)

    def _remove_if_abandoned(self, path: str) -> None:
        import fcntl

        descriptor = os.open(path, os.O_RDONLY)
        try:
            # A new and empty one may be about to be locked.
            if os.listdir(descriptor) or os.fstat(descriptor).st_mtime < time.time() - 60:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self.remove(path)
        finally:
            os.close(descriptor)

    def remove(self, path: str) -> None:
        if os.path.lexists(path):
            import shutil

            shutil.rmtree(path, ignore_errors=True)
        if path in self._held:
            os.close(self._held.pop(path))

    def rename(self, source: str, target: str) -> None:
        os.rename(source, target)

    def replace(self, source: str, target: str, aside: str) -> None:
        import ctypes

        current_folder, exchange = -100, 2
        # renameat2, which glibc names only from 2.28
        number = {"x86_64": 316, "aarch64": 276}[os.uname().machine]
        names = current_folder, os.fsencode(source), current_folder, os.fsencode(target)
        if ctypes.CDLL(None, use_errno=True).syscall(number, *names, exchange) == 0:
            return
        if (code := ctypes.get_errno()) not in (errno.EINVAL, errno.ENOSYS):
            raise OSError(code, os.strerror(code), target)
        replace_in_two_steps(self, source, target, aside)


def replace_in_two_steps(storage: Storage, source: str, target: str, aside: str) -> None:
    storage.rename(target, aside)
    try:
        storage.rename(source, target)
    except BaseException:
        storage.rename(aside, target)
        raise
