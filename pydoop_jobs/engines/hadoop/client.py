"""Talks to one JVM that does all of a run's file operations and submissions. See java/Client.java."""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain, count
from pathlib import Path

from pydoop_jobs.engines.hadoop import jvm, wire
from pydoop_jobs.engines.hadoop.javac import support_jar
from pydoop_jobs.engines.hadoop.scheduler import Scheduler, scheduler_from
from pydoop_jobs.engines.hadoop.site_files import Site
from pydoop_jobs.errors import JobError
from pydoop_jobs.hadoop_home import Hadoop
from pydoop_jobs.storage.protocol import Entry, Extent, Pairs

FIRST_CONTACT = 40  # seconds
_PATIENCE = 300  # once a run is under way, enough for a failover
_CLEARING_UP = 30
_TRANSFER = 1 << 20
# Asking twice does no harm.
_REPEATABLE = {"status", "list", "read", "renames at once", "poll", "scheduler"}
_REPEATABLE |= {"create", "make folder", "remove", "copy access"}
_CALL_TIMEOUT = "ipc.client.rpc-timeout.ms"


class Client:
    """Also the `Storage` of every file system that Hadoop knows."""

    def __init__(
        self,
        hadoop: Hadoop,
        settings: Mapping[str, str] | None = None,
        java_class: str = "pydoop_jobs.Client",
        jar: Path | None = None,
    ) -> None:
        """`java_class` may be a subclass that knows more requests, in a `jar` that holds our classes too."""
        self.jar = jar or support_jar(hadoop)
        self._hadoop, self._settings = hadoop, {**(settings or {}), "mapreduce.framework.name": "yarn"}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._is_in_step = True
        self._has_answered = False
        self._greeting: list[str] = []
        # If set, an outage is waited out, and this is told of it.
        self.on_outage: Callable[[str], None] | None = None
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        options = f"{jvm.LIGHT} -Xms128m -Xmx1g {os.environ.get('HADOOP_CLIENT_OPTS', '')}"
        pipes = [f"/dev/fd/{end}" for end in (their_requests, their_replies)]
        # Not by $HADOOP_CLASSPATH, which a site's hadoop-env.sh may overwrite.
        self._process = subprocess.Popen(
            [hadoop.command, "jar", self.jar, java_class, *pipes],
            env=os.environ | {"HADOOP_CLIENT_OPTS": options},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            pass_fds=(their_requests, their_replies),
            start_new_session=True,  # Ctrl-C must not end it before it has killed the job
        )
        os.close(their_requests)
        os.close(their_replies)
        self._requests, self._replies = open(requests, "wb"), open(replies, "rb")  # noqa: SIM115

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()
        try:
            self._process.wait(_CLEARING_UP if self._has_answered else 0)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, 9)
            self._process.wait()
        self._log.close()

    @cached_property
    def site(self) -> Site:
        items = [[field.decode() for field in item] for item in self._exchange("site")[:-1]]
        final = {key: value for key, value, is_final in items if is_final == "true"}
        return Site({key: value for key, value, _ in items}, final)

    def greeting(self) -> list[str]:
        """Hadoop's version, Java's, and the folder that relative paths start from."""
        if not self._greeting:
            # Before 3.4 there is none, so a call to a host that has just died would never fail over.
            timeout = {} if self.site.number(_CALL_TIMEOUT, 0) else {_CALL_TIMEOUT: "120000"}
            settings = self.site.quick_closing() | timeout | self._settings
            self._greeting = [
                field.decode() for field in self._exchange("configure", *chain(*settings.items()))[-1]
            ]
        return self._greeting

    def call(self, name: str, *arguments: object, patience: float = _PATIENCE) -> list[str]:
        return [field.decode() for field in self._ask(name, *arguments, patience=patience)[-1]]

    def _ask(self, name: str, *arguments: object, patience: float = _PATIENCE) -> list[list[bytes]]:
        self.greeting()
        deadline = time.monotonic() + patience
        tries = count()
        while True:
            try:
                return self._exchange(name, *arguments, patience=patience)
            except wire.Outage as outage:
                tell, self.on_outage = self.on_outage, None  # if this ends the run, clearing up does not wait
                if not (tell and name in _REPEATABLE and time.monotonic() < deadline):
                    raise
                if not next(tries):
                    tell(f"Waiting up to {patience / 60:.0f} minutes for {outage}")
                time.sleep(1)
                self.on_outage = tell

    def _exchange(self, name: str, *arguments: object, patience: float = _PATIENCE) -> list[list[bytes]]:
        """The fields of each item that comes back, and last those of the reply itself."""
        if not self._is_in_step:
            raise JobError("the connection to Hadoop's client was interrupted")
        self._is_in_step, messages = False, []
        with suppress(BrokenPipeError, EOFError):
            self._requests.write(wire.pack(name, *arguments))
            self._requests.flush()
            if not select.select([self._replies], [], [], patience)[0]:
                self._has_answered &= patience == _PATIENCE
                raise wire.Outage(
                    f"{self._who_answers(name, arguments)} gave no answer in {patience:.0f} seconds"
                )
            while message := wire.receive(self._replies):
                messages.append(message[1:])
                if message[0] != b"item":
                    self._is_in_step = self._has_answered = True
                    if message[0] == b"error":
                        error = wire.java_error(message)
                        raise type(error)(f"{self._who_answers(name, arguments)}: {error}")
                    return messages
        self._log.seek(0)
        last_words = self._log.read()[-2000:].decode(errors="replace").strip()
        raise JobError(f"{self._hadoop.command} ended unexpectedly: {last_words}")

    def _who_answers(self, name: str, arguments: tuple[object, ...]) -> str:
        if name in ("scheduler", "poll"):
            return "the YARN ResourceManager"
        if name == "submit":  # which also writes files and fetches tokens
            return "submitting the job"
        if name in ("site", "configure"):
            return f"Hadoop's configuration in {self._hadoop.conf_dir()}"
        if name == "await moves":
            return "moving the result into place"
        return arguments[0] if arguments and isinstance(arguments[0], str) else "the file system"

    def scheduler(self) -> Scheduler:
        return scheduler_from(
            self.call("scheduler", patience=_PATIENCE if self.on_outage else FIRST_CONTACT), self.site
        )

    def qualify(self, path: str) -> str:
        return self.call("qualify", path)[0]

    def status(self, path: str, patience: float = _PATIENCE) -> Entry | None:
        return next(iter(self._entries("status", path, patience)), None)

    def entries(self, folder: Entry) -> list[Entry]:
        return self._entries("list", folder.path, _PATIENCE)

    def _entries(self, request: str, path: str, patience: float) -> list[Entry]:
        return [_entry(*fields) for fields in self._ask(request, path, patience=patience)[:-1]]

    def identified(self, file: Entry) -> Entry:
        return file

    def read(self, path: str) -> Iterator[bytes]:
        offset, block = 0, bytes(_TRANSFER)
        while len(block) == _TRANSFER:
            [[block]] = self._ask("read", path, offset, _TRANSFER)
            offset += len(block)
            yield block

    def write(self, path: str, blocks: Iterable[bytes]) -> None:
        self.call("create", path)
        for block in filter(None, blocks):
            self.call("append", block)
        self.call("close")

    def sync(self, paths: Iterable[str]) -> None:
        """These file systems rely on replicas."""

    def make_folder(self, path: str, is_private: bool = False) -> None:
        self.call("make private folder" if is_private else "make folder", path)

    def make_temporary_folder(self, path: str) -> None:
        self.call("make temporary folder", path)

    def remove(self, path: str) -> None:
        if self._is_in_step:  # otherwise the run is ending, and the JVM will clear up
            self.call("remove", path)

    def rename(self, source: str, target: str) -> None:
        self.call("rename", source, target)

    def move_slowly(self, files: Pairs, pulse: str, held: str) -> bool:
        self.call("start moving", pulse, held, *chain(*files))
        while (state := self.call("await moves")) == ["moving"]:
            pass
        return state == ["moved"]

    def renames_at_once(self, folder: str) -> bool:
        return self.call("renames at once", folder) == ["true"]

    def replace(self, source: str, target: str, aside: str) -> None:
        self.call("replace", source, target, aside)

    def copy_access(self, pairs: Pairs) -> None:
        for source, target in pairs:
            self.call("copy access", source, target)

    def stand_in(self, folder: str, new: str) -> bool:
        return self.call("stand in", folder, new) == ["true"]


def _entry(*fields: bytes) -> Entry:
    path, size, kind, target, identity, access, zone, obstacle, *blocks = map(bytes.decode, fields)
    extents = tuple(map(_extent, blocks))
    return Entry(path, int(size), kind == "true", extents, target, identity, access, zone == "true", obstacle)


def _extent(text: str) -> Extent:
    start, length, *hosts = text.split()
    return Extent(int(start), int(start) + int(length), tuple(hosts))
