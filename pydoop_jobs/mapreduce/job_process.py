"""The process in which one run loads its job file, and from which it forks its local tasks.

The caller never runs the file's code, so the two share no module, no `sys.stdout` and no lock.
"""

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

from pydoop_jobs.errors import JobError
from pydoop_jobs.mapreduce.channel import Channel, connected_ends
from pydoop_jobs.mapreduce.children import Child, fork, lifeline, live_for, reply
from pydoop_jobs.output.messages import drop_unwritable_messages

T = TypeVar("T")
_NAME = "the job's process"
_GRACE = 3  # seconds
_START = (
    f"import sys; _, end, *sys.path = sys.argv; del sys.argv[1:];from {__name__} import main; main(int(end))"
)


class JobProcess:
    """`may_fork` is for our own command, which starts sooner so. Any other program may hold threads."""

    def __init__(self, may_fork: bool) -> None:
        _fill_standard_descriptors()
        self._is_idle = True
        self._child = fork(_NAME, _serve) if may_fork else _spawn()

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        self._is_idle = False
        with suppress(ConnectionError):  # answer() says how it ended
            self._child.channel.send(partial(function, *arguments))
        try:
            result = self._child.answer()
        except JobError:
            self._is_idle = True
            raise
        self._is_idle = True
        return cast(T, result)

    def close(self) -> None:
        """If it was interrupted at work, it gets only a little time to clear up."""
        if self._child.status is not None:
            return
        try:
            with suppress(OSError):
                if not self._is_idle:
                    os.kill(self._child.pid, signal.SIGTERM)
                self._child.channel.finish(None if self._is_idle else _GRACE)
        finally:
            self._child.kill()

    def __reduce__(self) -> Any:
        return type(None), ()  # tasks get the stage without it


def _spawn() -> Child:
    import subprocess

    ours, theirs = connected_ends()
    channel = Channel(ours)
    python = [sys.executable, "-X", f"utf8={sys.flags.utf8_mode}", *["-B"] * sys.dont_write_bytecode]
    try:
        with lifeline() as pipe:
            command = [*python, "-c", _START, str(theirs), *map(str, sys.path)]
            process = subprocess.Popen(command, stdout=2, pass_fds=(theirs, pipe[0]))
            return Child(_NAME, process.pid, channel, process.wait, pipe)
    except OSError as error:
        raise JobError(f"cannot start {sys.executable!r} to run the job file: {error.strerror}") from None
    finally:
        os.close(theirs)


def main(descriptor: int) -> None:
    drop_unwritable_messages()
    live_for(_serve, Channel(descriptor))


def _serve(channel: Channel) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # the caller gets Ctrl-C too, and decides
    _exit_on_sigterm()
    gc.freeze()  # so that only the user's objects are looked through at the end
    with suppress(EOFError, SystemExit):
        while True:
            reply(channel.receive(), channel)
    import ctypes

    # Python's own ending, which joins the job's threads and flushes its files. A fork cannot reach it by
    # returning, as it would go on with its parent's run.
    ctypes.pythonapi.Py_Exit(0)


def _exit_on_sigterm() -> None:
    """But not in forks: a pool ends its workers so, and a fork forgets a signal that comes as it starts."""
    hold, release = (
        partial(signal.pthread_sigmask, how, [signal.SIGTERM])
        for how in (signal.SIG_BLOCK, signal.SIG_UNBLOCK)
    )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    os.register_at_fork(before=hold, after_in_parent=release)
    os.register_at_fork(after_in_child=partial(signal.signal, signal.SIGTERM, signal.SIG_DFL))
    os.register_at_fork(after_in_child=release)


def _fill_standard_descriptors() -> None:
    """In a daemon that has closed stderr, the next file to be opened would get the user's prints."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
