"""Blocks as a file object, for libraries that want one."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO


class BlockStream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes | memoryview]) -> None:
        self._blocks = filter(None, blocks)
        self._rest = memoryview(b"")

    @classmethod
    def open(cls, blocks: Iterator[bytes | memoryview]) -> BinaryIO:
        return io.BufferedReader(cls(blocks))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(rest), len(buffer))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
