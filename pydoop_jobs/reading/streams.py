"""Formats that a library decodes as a stream: gzip, zlib, bzip2, xz, zstd and LZ4 frames.

The libraries' file classes pass over trailing garbage, so their decompressors are driven here.
"""

import sys
from collections.abc import Callable, Iterator
from typing import BinaryIO, Protocol, cast

from pydoop_jobs.reading.blocks import DamagedError

PIECE_SIZE = 1 << 20
_READ_SIZE = 1 << 17
# ISA-L misreads a gzip header that reaches it in two parts, so a member starts with this much in hand.
_HEADER_ROOM = 1 << 16
_LARGEST_WINDOW = 1 << 27  # zstd's own limit, and twice what `xz -9` needs

GZIP_MAGICS = (b"\x1f\x8b",)
ZLIB_MAGICS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
BZIP2_MAGICS = (b"BZh",)
XZ_MAGICS = (b"\xfd7zXZ\x00",)
_SKIPPABLE_FRAMES = tuple(bytes([first]) + b"\x2a\x4d\x18" for first in range(0x50, 0x60))
ZSTD_MAGICS = (b"\x28\xb5\x2f\xfd", *_SKIPPABLE_FRAMES)
LZ4_MAGICS = (b"\x04\x22\x4d\x18", *_SKIPPABLE_FRAMES)


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes | None: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


def read_gzip(raw: BinaryIO) -> Iterator[bytes]:
    return _inflate(raw, GZIP_MAGICS)


def read_zlib(raw: BinaryIO) -> Iterator[bytes]:
    return _inflate(raw, ZLIB_MAGICS)


def _inflate(raw: BinaryIO, magics: tuple[bytes, ...]) -> Iterator[bytes]:
    from isal.igzip_lib import DECOMP_GZIP, DECOMP_ZLIB, IgzipDecompressor, IsalError

    wrapper = DECOMP_GZIP if magics is GZIP_MAGICS else DECOMP_ZLIB
    error = cast("type[Exception]", IsalError)  # isal's stub has it as an instance
    return _read_members(raw, magics, lambda: IgzipDecompressor(wrapper), error)


def read_bzip2(raw: BinaryIO) -> Iterator[bytes]:
    from bz2 import BZ2Decompressor

    return _read_members(raw, BZIP2_MAGICS, BZ2Decompressor, OSError)


def read_xz(raw: BinaryIO) -> Iterator[bytes]:
    from lzma import FORMAT_XZ, LZMADecompressor, LZMAError

    return _read_members(raw, XZ_MAGICS, lambda: LZMADecompressor(FORMAT_XZ, _LARGEST_WINDOW), LZMAError)


def read_zstd(raw: BinaryIO) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression.zstd import ZstdDecompressor, ZstdError
    else:
        from backports.zstd import ZstdDecompressor, ZstdError

    return _read_members(raw, ZSTD_MAGICS, ZstdDecompressor, ZstdError)


def read_lz4_frames(raw: BinaryIO) -> Iterator[bytes]:
    from lz4.frame import LZ4FrameDecompressor

    return _read_members(raw, LZ4_MAGICS, LZ4FrameDecompressor, RuntimeError)


def _read_members(
    raw: BinaryIO,
    magics: tuple[bytes, ...],
    new_decompressor: Callable[[], _Decompressor],
    library_error: type[Exception],
) -> Iterator[bytes]:
    data = raw.read(_READ_SIZE)
    wrong_start = "it does not start as that format does"
    while data:
        if not any(magic.startswith(data[: len(magic)]) for magic in magics):
            raise DamagedError(wrong_start)
        decompressor = new_decompressor()
        while not decompressor.eof:
            was_starved = decompressor.needs_input and not data
            try:
                piece = decompressor.decompress(data, PIECE_SIZE)
            except library_error as error:
                raise DamagedError(error) from None
            if piece:
                yield piece
            elif was_starved and not decompressor.eof:
                raise EOFError
            data = raw.read(_READ_SIZE) if decompressor.needs_input and not decompressor.eof else b""
        data = decompressor.unused_data or b""
        if len(data) < _HEADER_ROOM:
            data += raw.read(_HEADER_ROOM)
        wrong_start = "other bytes follow its end"
