"""Reads a whole ip2region xdb file, and checks it. The format has no checksum, so its structure must do.

The file is a header, an index on the first 16 bits, the region texts, and a row for each range.
"""

import lzma
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np
from ip2region import util
from numpy.typing import NDArray

from ipdata import IpDataError

_XZ_MAGIC = b"\xfd7zXZ\x00"
_TEXTS_START = util.HeaderInfoLength + util.VectorIndexLength
_READ_SIZE = 1 << 22


@dataclass(frozen=True)
class Database:
    name: str
    ip_version: int
    xdb_format: int
    # The ranges, sorted and disjoint. Addresses are big-endian byte strings, which sort as numbers do.
    firsts: NDArray[np.bytes_]
    lasts: NDArray[np.bytes_]
    range_regions: NDArray[np.intp]
    regions: list[list[str]]  # the fields of each; a range with no text has none


class _Fault(Exception):
    """What is wrong with the file, worded to follow its name."""


def load_database(path: Path) -> Database:
    try:
        with open(path, "rb") as file:
            is_packed = file.peek().startswith(_XZ_MAGIC)
            return read_database(lzma.LZMAFile(file) if is_packed else file, str(path))
    except OSError as error:
        raise IpDataError(f"cannot read the IP database {path}: {error.strerror}") from None
    except (EOFError, lzma.LZMAError) as error:
        raise IpDataError(f"the IP database {path} is cut off or damaged: {error}") from None


def read_database(file: BufferedIOBase, name: str) -> Database:
    try:
        return _read(file, name)
    except _Fault as fault:
        raise IpDataError(f"the IP database {name} {fault}") from None


def _read(file: BufferedIOBase, name: str) -> Database:
    content = bytearray(file.read(util.HeaderInfoLength))
    if len(content) < util.HeaderInfoLength:
        raise _Fault("is cut off or not an xdb file: it is shorter than a header")
    header = util.Header(bytes(content))
    version = util.version_from_header(header)
    if header.version not in (util.XdbStructure20, util.XdbStructure30) or version is None:
        raise _Fault("is not an ip2region xdb file of format 2 or 3")
    rows_start, size = header.startIndexPtr, header.endIndexPtr + version.index_size
    if not _TEXTS_START <= rows_start < size or (size - rows_start) % version.index_size:
        raise _Fault("is damaged: its header does not say where the ranges are")

    while len(content) <= size and (piece := file.read(_READ_SIZE)):
        content += piece
    if len(content) < size:
        raise _Fault(f"is cut off: it has {len(content):,} of {size:,} bytes")
    if len(content) > size:
        raise _Fault("is damaged: it goes on after its last range")

    address = "<u4" if version.id == 4 else "S16"
    row = np.dtype([("first", address), ("last", address), ("length", "<u2"), ("offset", "<u4")])
    rows = np.frombuffer(content, row, offset=rows_start)
    firsts, lasts = (
        rows[end].astype(">u4").view("S4") if version.id == 4 else rows[end].copy()
        for end in ("first", "last")
    )
    if (firsts > lasts).any() or (lasts[:-1] >= firsts[1:]).any():
        raise _Fault("is damaged: its ranges overlap or are out of order")
    _check_index(content, firsts, np.arange(rows_start, size, version.index_size))
    range_regions, regions = _read_regions(content, rows, rows_start)
    return Database(name, version.id, header.version, firsts, lasts, range_regions, regions)


def _check_index(content: bytearray, firsts: NDArray[np.bytes_], row_offsets: NDArray[np.int64]) -> None:
    index = np.frombuffer(content, "<u4", util.VectorIndexLength // 4, util.HeaderInfoLength).reshape(-1, 2)
    bounds = index[firsts.view(">u2")[:: firsts.itemsize // 2]]
    if (row_offsets < bounds[:, 0]).any() or (row_offsets > bounds[:, 1]).any():
        raise _Fault("is damaged: its index does not match its ranges")


def _read_regions(
    content: bytearray, rows: NDArray[Any], texts_end: int
) -> tuple[NDArray[np.intp], list[list[str]]]:
    spans = np.where(rows["length"], rows["offset"].astype(np.int64) << 16 | rows["length"], 0)
    distinct, range_regions = np.unique(spans, return_inverse=True)
    regions = []
    previous_end = _TEXTS_START
    for span in distinct.tolist():
        offset, length = divmod(span, 1 << 16)
        if length:
            if offset < previous_end or offset + length > texts_end:
                raise _Fault("is damaged: a range does not point to a region")
            previous_end = offset + length
        regions.append(_split_region(content[offset : offset + length]))
    if {len(fields) for fields in regions} - {0} not in ({4}, {5}):
        raise _Fault("is damaged or has an unknown layout: all regions must have 4 fields, or all 5")
    return range_regions, regions


def _split_region(text: bytearray) -> list[str]:
    try:
        if 0 not in text:
            return text.decode().split("|") if text else []
    except UnicodeDecodeError:
        pass
    raise _Fault("is damaged: a region is not UTF-8 text")
