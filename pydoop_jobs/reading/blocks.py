"""Formats made of separately compressed blocks: Hadoop's .snappy and .lz4, and framed Snappy.

None has an end mark, so a file cut exactly between two blocks looks whole. Hadoop's have no checksum.
"""

from collections.abc import Callable, Iterator
from typing import BinaryIO

SNAPPY_FRAME_MAGIC = b"\xff\x06\x00\x00sNaPpY"

LARGEST_CHUNK = 32 << 20  # Hadoop writes 256 KiB unless told otherwise
# Joined empty files give a few in a row. A disk sector's worth is data that was lost.
_MOST_EMPTY_BLOCKS = 127


class DamagedError(Exception):
    """The compressed data is wrong in the way that the message says."""


def read_hadoop_snappy(raw: BinaryIO) -> Iterator[memoryview]:
    from cramjam import DecompressionError, snappy

    def expand(chunk: bytes, room: int) -> memoryview:
        if snappy.decompress_raw_len(chunk) > room:
            raise DamagedError("a chunk claims to be larger than its block or the limit")
        return memoryview(snappy.decompress_raw(chunk))

    return _read_hadoop_blocks(raw, expand, DecompressionError)


def read_hadoop_lz4(raw: BinaryIO) -> Iterator[memoryview]:
    from lz4.block import LZ4BlockError, decompress

    def expand(chunk: bytes, room: int) -> memoryview:
        return memoryview(decompress(chunk, uncompressed_size=min(room, 255 * len(chunk))))

    return _read_hadoop_blocks(raw, expand, LZ4BlockError)


def _read_hadoop_blocks(
    raw: BinaryIO, expand: Callable[[bytes, int], memoryview], library_error: type[Exception]
) -> Iterator[memoryview]:
    """A block is its plain size, then chunks that add up to it, each after its compressed size."""
    empty_blocks = 0
    while header := _read_header(raw):
        left = int.from_bytes(header, "big")
        empty_blocks = 0 if left else empty_blocks + 1
        if empty_blocks > _MOST_EMPTY_BLOCKS:
            raise DamagedError("it has a run of zero bytes where blocks should be")
        while left:
            size = int.from_bytes(_read_exactly(raw, 4), "big")
            if not 0 < size <= LARGEST_CHUNK:
                raise DamagedError(f"a chunk claims {size:,} bytes, not 1 to {LARGEST_CHUNK:,}")
            try:
                text = expand(_read_exactly(raw, size), min(left, LARGEST_CHUNK))
            except library_error:
                raise DamagedError("a chunk cannot be decoded") from None
            left -= len(text)
            yield text


def read_snappy_frames(raw: BinaryIO) -> Iterator[memoryview]:
    from cramjam import DecompressionError, snappy

    while header := _read_header(raw):
        frame = _read_exactly(raw, int.from_bytes(header[1:], "little"))
        try:  # As a stream of its own: the library then checks it, and expands no more than 64 KiB.
            yield memoryview(snappy.decompress(SNAPPY_FRAME_MAGIC + header + frame))
        except DecompressionError as error:
            raise DamagedError(error) from None


def _read_header(raw: BinaryIO) -> bytes:
    header = raw.read(4)
    if 0 < len(header) < 4:
        raise EOFError
    return header


def _read_exactly(raw: BinaryIO, size: int) -> bytes:
    data = raw.read(size)
    if len(data) < size:
        raise EOFError
    return data
