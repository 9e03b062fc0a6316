"""Keeps a stderr that is closed, full or unread from failing a run."""

import fcntl
import io
import os
import sys
from contextlib import suppress
from typing import Any


class _Dropping(io.FileIO):
    def write(self, data: Any) -> int:
        with suppress(OSError):
            return super().write(data) or len(data)
        return len(data)


def drop_unwritable_messages() -> None:
    """Only in a process of our own: never in the caller's."""
    if not _is_open_for_writing(2):  # where it was closed, bash leaves its script there
        os.dup2(null := os.open(os.devnull, os.O_WRONLY), 2)
        os.set_inheritable(2, True)
        if null != 2:
            os.close(null)
    raw, old = _Dropping(2, "w", closefd=False), sys.stderr
    is_direct = getattr(old, "write_through", False)
    sys.stderr = io.TextIOWrapper(
        raw if is_direct else io.BufferedWriter(raw),
        getattr(old, "encoding", None),
        "backslashreplace",
        line_buffering=True,
        write_through=is_direct,
    )


def _is_open_for_writing(descriptor: int) -> bool:
    with suppress(OSError):
        return fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
    return False
