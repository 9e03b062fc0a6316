"""HDFS for the local engine, through hdfs-native: no JVM, and no YARN job."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from pydoop_jobs.errors import InputError, JobError, UsageError
from pydoop_jobs.hadoop.installation import find_hadoop
from pydoop_jobs.reading.pieces import BLOCK, block_ranges
from pydoop_jobs.storage import Entry, Location, replace_in_two_steps

try:
    import hdfs_native
except ImportError:
    raise UsageError("the local engine reads hdfs:// with the hdfs extra: pip install '.[hdfs]'") from None

_ROOT = re.compile(r"hdfs://[^/]*")


def locate(path: str) -> Location:
    root, inner = _split(path)
    return Location(_connect(root, os.getpid()), root + os.path.normpath(inner))


def storage_of(path: str) -> "NativeHdfs":
    return _connect(_split(path)[0], os.getpid())


def _split(path: str) -> tuple[str, str]:
    root = _ROOT.match(path)
    assert root
    return root[0], "/" + path[root.end() :].lstrip("/")


@cache
def _connect(root: str, _process: int) -> "NativeHdfs":
    """Once for each process: a forked one has none of the client's threads."""
    return NativeHdfs(root)


@contextmanager
def _errors_of(path: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError, ValueError) as error:
        cause = " ".join(str(error).partition("\n\tat ")[0].split())
        is_denied = "AccessControlException" in cause or isinstance(error, PermissionError)
        raise (InputError if is_denied else JobError)(f"{path}: {cause}") from None


class NativeHdfs:
    def __init__(self, root: str) -> None:
        self._root = root
        hadoop = find_hadoop()
        with _errors_of(root):
            self._client = hdfs_native.Client(
                None if root == "hdfs://" else root, config_dir=str(hadoop.conf_dir()) if hadoop else None
            )

    def status(self, path: str) -> Entry | None:
        with _errors_of(path), suppress(FileNotFoundError):
            return self._entry(self._client.get_file_info(_split(path)[1]))
        return None

    def entries(self, folder: Entry) -> list[Entry]:
        with _errors_of(folder.path):
            return list(map(self._entry, self._client.list_status(_split(folder.path)[1])))

    def _entry(self, status: hdfs_native.FileStatus) -> Entry:
        return Entry(self._root + status.path, status.length, status.isdir)

    def blocks(self, path: str, start: int, stop: int) -> Iterator[bytes]:
        """Streamed up to `stop`, as that is twice as fast as asking for ranges."""
        with _errors_of(path):
            file = self._client.read(_split(path)[1])
            stop = max(start, min(stop, file.size))
            packets: list[bytes] = []
            size = 0
            for packet in file.read_range_stream(start, stop - start) if stop > start else ():
                packets.append(packet)
                size += len(packet)
                if size >= BLOCK:
                    yield b"".join(packets)
                    packets, size = [], 0
            if packets:
                yield b"".join(packets)
            for offset, length in block_ranges(stop, stop):
                if offset >= file.size:
                    return
                yield file.read_range(offset, min(length, file.size - offset))

    def read(self, path: str) -> Iterator[bytes]:
        return self.blocks(path, 0, 1 << 62)

    def write(self, path: str, blocks: Iterable[bytes]) -> None:
        with _errors_of(path), self._client.create(_split(path)[1]) as file:
            for block in filter(None, blocks):
                file.write(block)

    def make_folder(self, path: str) -> None:
        with _errors_of(path):
            self._client.mkdirs(_split(path)[1], create_parent=True)

    make_temporary_folder = make_folder

    def remove(self, path: str) -> None:
        with _errors_of(path):
            self._client.delete(_split(path)[1], recursive=True)

    def rename(self, source: str, target: str) -> None:
        with _errors_of(target):
            self._client.rename(_split(source)[1], _split(target)[1])

    def replace(self, source: str, target: str, aside: str) -> None:
        replace_in_two_steps(self, source, target, aside)
