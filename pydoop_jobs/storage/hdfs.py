"""HDFS for the local engine, through hdfs-native: no JVM, and no YARN job."""

import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from pydoop_jobs.errors import InputError, JobError, UsageError
from pydoop_jobs.hadoop_home import find_hadoop, site_settings
from pydoop_jobs.storage.direct import DirectStorage
from pydoop_jobs.storage.hdfs_errors import errors_of, still_open, wrong_parity
from pydoop_jobs.storage.protocol import BLOCK, Entry, Location, Pairs, block_ranges, parent_of

try:
    import hdfs_native
except ImportError:
    raise UsageError("the local engine reads hdfs:// with the hdfs extra: pip install '.[hdfs]'") from None

_ROOT = re.compile(r"hdfs://[^/]*")
_UMASK = "fs.permissions.umask-mode"
_NO_KEYS = {"hadoop.security.key.provider.path": ""}
_CHECKSUMMED = 512  # bytes at a time
_FIRST_CONTACT = 40  # seconds; the library tries for minutes, which suits a failover during a run


def locate(path: str) -> Location:
    root, inner = _split(path)
    return Location(_reached(root, os.getpid()), root + os.path.normpath(inner))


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


@cache
def _reached(root: str, process: int) -> "NativeHdfs":
    """In a thread, since a call to the library can be neither timed out nor stopped by Ctrl-C."""
    storage = _connect(root, process)

    def ask() -> None:
        with suppress(JobError):  # it will come again, for the path that is wanted
            storage.status(f"{root}/")

    (asking := threading.Thread(target=ask, daemon=True)).start()
    asking.join(_FIRST_CONTACT)
    if asking.is_alive():
        raise JobError(f"{root}: no active NameNode answered in {_FIRST_CONTACT} seconds")
    return storage


def _allowed_by(umask: str) -> int:
    """The library ignores the site's umask, which is octal or like `u=rwx,g=rx,o=`."""
    if re.fullmatch("[0-7]+", umask):
        return 0o777 & ~int(umask, 8)
    allowed = 0
    for whose, letters in re.findall("([ugoa]+)=([rwx]*)", umask):
        rights = sum({"r": 4, "w": 2, "x": 1}[letter] for letter in set(letters))
        for who in whose:
            allowed |= rights * {"u": 0o100, "g": 0o10, "o": 0o1, "a": 0o111}[who]
    return allowed or 0o700


class NativeHdfs(DirectStorage):
    def __init__(self, root: str) -> None:
        self._root = root
        hadoop = find_hadoop()
        conf_dir = hadoop.conf_dir() if hadoop else Path(os.environ.get("HADOOP_CONF_DIR", os.devnull))
        try:
            self._allowed = _allowed_by(site_settings(conf_dir, "core", "hdfs").get(_UMASK, "022"))
        except (OSError, SyntaxError) as error:
            raise InputError(f"cannot read Hadoop's configuration in {conf_dir}: {error}") from None
        url = None if root == "hdfs://" else root
        connect = partial(hdfs_native.Client, url, config_dir=str(conf_dir) if hadoop else None)
        with errors_of(root):
            try:
                self._client = connect()
            except RuntimeError:  # it refuses any key provider but a KMS, though only zones need one
                self._client = connect(_NO_KEYS)

    def status(self, path: str) -> Entry | None:
        with errors_of(path), suppress(FileNotFoundError):
            return self._entry(self._client.get_file_info(_split(path)[1]))
        return None

    def entries(self, folder: Entry) -> list[Entry]:
        with errors_of(folder.path):
            return list(map(self._entry, self._client.list_status(_split(folder.path)[1])))

    def _entry(self, status: hdfs_native.FileStatus) -> Entry:
        identity = f"- {status.modification_time}"  # the library does not pass on a file's number
        # Nor whether it is encrypted, which matters only for the trash that a zone is made with.
        is_zones_trash = status.path.endswith("/.Trash") and status.permission & 0o1777 == 0o1777
        path = self._root + status.path
        return Entry(path, status.length, status.isdir, identity=identity, is_encrypted=is_zones_trash)

    def identified(self, file: Entry) -> Entry:
        if file.size % _CHECKSUMMED == 0:  # as whole blocks are
            with errors_of(file.path):
                self._refuse_unflushed_block(file.path)
        return super().identified(file)

    def _refuse_unflushed_block(self, path: str) -> None:
        """No length counts a block until it is flushed, but a quota counts it as full."""
        status = self._client.get_file_info(_split(path)[1])
        with_one_more = (status.length + (status.blocksize or 0)) * (status.replication or 1)
        if self._client.get_content_summary(status.path).space_consumed == with_one_more:
            raise still_open(path)

    def _refuse_flushed_block(self, path: str, readable: int) -> None:
        """The library's readers end before a block that is being written, which the file's length counts."""
        length = self._client.get_file_info(_split(path)[1]).length
        if length > readable and length > self._client.read(_split(path)[1]).size:  # or it has just grown
            raise still_open(path)

    def read_range(self, path: str, start: int, length: int) -> bytes:
        with errors_of(path):
            file = self._client.read(_split(path)[1])
            if start + length <= file.size:
                return file.read_range(start, length)
            self._refuse_flushed_block(path, file.size)
            return b""

    def blocks(self, path: str, start: int, stop: int) -> Iterator[bytes]:
        """Streamed up to `stop`, as that is twice as fast as asking for ranges."""
        with errors_of(path):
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
                    self._refuse_flushed_block(path, file.size)
                    return
                yield file.read_range(offset, min(length, file.size - offset))

    def read(self, path: str) -> Iterator[bytes]:
        return self.blocks(path, 0, 1 << 62)

    def write(self, path: str, blocks: Iterable[bytes]) -> None:
        options = hdfs_native.WriteOptions(permission=0o666 & self._allowed, overwrite=True)
        with errors_of(path), self._client.create(_split(path)[1], options) as file:
            for block in filter(None, blocks):
                file.write(block)

    def sync(self, paths: Iterable[str]) -> None:
        """HDFS relies on replicas."""

    def make_folder(self, path: str, is_private: bool = False) -> None:
        if is_private:
            self.make_folder(parent_of(path))  # or any missing parents would be private too
        with errors_of(path):
            self._client.mkdirs(_split(path)[1], 0o700 if is_private else self._allowed, create_parent=True)

    def make_temporary_folder(self, path: str) -> None:
        self.make_folder(path, is_private=True)
        self._refuse_xor_coding(path)

    def _refuse_xor_coding(self, folder: str) -> None:
        """The library would write Reed-Solomon parity, from which HDFS would later rebuild wrong bytes.

        It does not tell a folder's policy, but only under XOR does one copy of one byte take two.
        """
        trial = f"{folder}/trial"
        with errors_of(folder):
            for content in (b"", b"1"):
                self.write(trial, [content])
                if self._client.get_file_info(_split(trial)[1]).replication != 1:
                    break
            else:
                if self._client.get_content_summary(_split(trial)[1]).space_consumed == 2:
                    raise wrong_parity(parent_of(folder))
        self.remove(trial)

    def remove(self, path: str) -> None:
        with errors_of(path):
            self._client.delete(_split(path)[1], recursive=True)

    def rename(self, source: str, target: str) -> None:
        with errors_of(target):
            self._client.rename(_split(source)[1], _split(target)[1])

    def copy_access(self, pairs: Pairs) -> None:
        for source, target in pairs:
            with errors_of(source):
                self._copy_access(_split(source)[1], _split(target)[1])

    def _copy_access(self, source: str, target: str) -> None:
        wanted, present = map(self._client.get_file_info, (source, target))
        if wanted.group != present.group:
            self._client.set_owner(target, group=wanted.group)
        acl = self._acl(source)
        if self._acl(target):
            self._client.remove_acl(target)
        if acl:
            self._client.modify_acl_entries(target, acl)
        self._client.set_permission(target, wanted.permission & 0o1777)
        if wanted.owner != present.owner:
            with suppress(RuntimeError, PermissionError):  # only the superuser may
                self._client.set_owner(target, owner=wanted.owner)

    def _acl(self, path: str) -> list[hdfs_native.AclEntry]:
        try:
            return self._client.get_acl_status(path).entries
        except RuntimeError as error:
            if "AclException" not in str(error):  # which says that the cluster has turned ACLs off
                raise
            return []

    def stand_in(self, folder: str, new: str) -> bool:
        """The library cannot see a folder's encryption zone or policies, so the folder itself must stay."""
        return False
