"""Lists of fields, as they pass to and from Java and lie in the files of partial results."""

import re
import struct
from typing import IO

from pydoop_jobs.errors import InputError, JobError

_LENGTH = struct.Struct(">i")
_FAULTS_OF_A_PATH = ("AccessControlException", "FileNotFoundException", "ParentNotDirectoryException")
_OUTAGE = re.compile(
    r"(Connect|ConnectTimeout|Socket|SocketTimeout|NoRouteToHost|EOF|Standby|Retriable|SafeMode)Exception"
    r"|Connection reset|Broken pipe"
)


class Outage(JobError):
    """A daemon is down, starting or standing by, so asking later may help."""


def pack(*fields: object) -> bytes:
    parts = [_LENGTH.pack(len(fields))]
    for field in fields:
        data = field if isinstance(field, bytes) else str(field).encode(errors="replace")
        parts += _LENGTH.pack(len(data)), data
    return b"".join(parts)


def receive(stream: IO[bytes]) -> list[bytes] | None:
    """None at the end of the stream."""
    first = stream.read(1)
    if not first:
        return None
    [count] = _LENGTH.unpack(first + _exactly(stream, 3))
    return [_exactly(stream, _LENGTH.unpack(_exactly(stream, 4))[0]) for _ in range(count)]


def _exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError("a message is cut short")
    return data


def java_error(reply: list[bytes]) -> JobError:
    """From the fields `error`, the exception's class and its message."""
    kind, message = reply[1].decode(), reply[2].decode()
    message = " ".join(message.partition("\n\tat ")[0].partition("; For more details see")[0].split())
    if kind == "BlockMissingException":
        return JobError(
            f"no DataNode gave one of its blocks; see hdfs fsck. {message.partition(' No live nodes')[0]}"
        )
    if kind in _FAULTS_OF_A_PATH:
        return InputError(message)
    return Outage(message) if _OUTAGE.search(f"{kind} {message}") else JobError(message)
