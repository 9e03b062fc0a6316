"""A block or split border may fall anywhere: no line is lost or read twice."""

import gzip

import pytest
from support.commands import pydoop_jobs
from support.file_cases import BOM
from support.kernel import stage_of

from pydoop_jobs.compiler.binder import Binder
from pydoop_jobs.errors import InputError
from pydoop_jobs.reading import text as file_text
from pydoop_jobs.reading.chunks import lines_starting_in, record_chunks
from pydoop_jobs.reading.splits import SPLIT_SIZE
from pydoop_jobs.storage.protocol import Piece

MIXED = b"1\x01a\n2\x01b\r\n3\x01c\r4\x01d\r\r\n\n\r5\x01\xe7\x89\x9b\xe5\xa5\xb6 a longer one\r\n\r\n6\x01f"
TEXTS = [
    start + MIXED + end for start, end in [(b"", b""), (BOM, b"\r"), (b"\r\n", b"\r\n"), (BOM + b"\n", b"\n")]
]


class Blocks:
    """Reuses its buffer, as the engines' sources do."""

    def __init__(self, content, size):
        self.content, self.buffer, self.bytes_read = content, memoryview(bytearray(size)), 0

    def blocks(self, path, start, stop):
        for at in range(start, len(self.content), len(self.buffer)):
            block = self.content[at : at + len(self.buffer)]
            self.buffer[: len(block)] = block
            self.bytes_read += len(block)
            yield self.buffer[: len(block)]


def chunks_of(content, binder, block, split):
    size = len(content)
    for start in range(0, size, split):
        piece = Piece("", "a", size, start, min(size, start + split))
        for position, chunk in binder.read(piece, Blocks(content, block)):
            yield position.offset, bytes(chunk)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_every_block_and_split_size(text, pack, monkeypatch):
    monkeypatch.setattr(file_text, "HEAD", 4)  # else the first block of so small a file would be all of it
    binder, content = Binder(stage_of("pv")), pack(text)
    for block in range(1, len(content) + 1):
        for split in range(1, len(content) + 1) if pack is bytes else (7, len(content)):
            chunks = list(chunks_of(content, binder, block, split))
            lines = [line for _, chunk in chunks for line in chunk.splitlines(keepends=True)]
            assert lines == text.removeprefix(BOM).splitlines(keepends=True), (block, split)
            assert all(text.startswith(chunk, offset) for offset, chunk in chunks)


def test_every_block_size_in_csv():
    rows = [b"2023-08-31,a\r\n", b'2023-08-31,"b\r\n""c"",\n"\r', b'2023-08-31,5" d\n', b'"2023-08-31",""']
    content = b"".join(rows)
    starts = {content.index(row) for row in rows}
    for block in range(1, len(content) + 1):
        chunks = {
            at: bytes(chunk) for at, chunk in record_chunks(Blocks(content, block).blocks("", 0, 0), 0, b",")
        }
        assert b"".join(chunks.values()) == content
        assert set(chunks) == starts if block == 1 else set(chunks) <= starts


@pytest.mark.parametrize(("date", "passes"), [(b"2023-08-31", 1), (b"31-08-2023", 2)])
def test_pieces_do_not_read_a_csv_file_again(date, passes):
    """Day-first dates take one more pass, which shows that none has the month first."""
    content, size = b"date,page\n" + (date + b",/home\n") * 200_000, 500_000
    source, binder, read = Blocks(content, file_text.HEAD), Binder(stage_of("daily")), 0
    for start in range(0, len(content), size):
        piece = Piece("", "a", len(content), start, min(len(content), start + size))
        read += sum(len(chunk) for _, chunk in binder.read(piece, source))
    assert read == len(content) and source.bytes_read // len(content) == passes


def test_a_file_that_shrinks_is_an_error():
    with pytest.raises(InputError, match=r"a\.log: it shrank"):
        list(Binder(stage_of("pv")).read(Piece("", "a.log", 999, 0, 999), Blocks(MIXED, 10)))


def test_a_split_at_every_byte_through_the_engine(tmp_path):
    (tmp_path / "a.log").write_bytes(TEXTS[1])
    finished = pydoop_jobs("pv", tmp_path, "--by", "id", "-D", f"{SPLIT_SIZE}=1")
    assert finished.rows == [f"{number}\t1" for number in range(1, 7)]
    assert "10 lines read = 6 counted + 0 filtered out + 0 rejected + 4 blank" in finished.stderr


def test_a_piece_inside_a_hole_reads_no_further_than_its_end():
    """Or each of a large file's pieces would read all of it."""
    blocks = iter([bytes(100)] * 50 + [b"line\n"])
    assert list(lines_starting_in(blocks, 999, 1000, 1300)) == []
    assert len(list(blocks)) > 45


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_each_line_round_a_hole_goes_to_one_piece_wherever_blocks_end(ending):
    text = ending.join([b"a", bytes(9) + b"b", b"c", bytes(3) + b"d", b"e", b""])

    def lines(start, end, size):
        at = max(0, start - 1)
        blocks = (text[n : n + size] for n in range(at, len(text), size))
        return b"".join(bytes(chunk) for _, chunk in lines_starting_in(blocks, at, start, end))

    for border in range(1, len(text)):
        for size in range(1, len(text)):
            joined = lines(0, border, size) + lines(border, None, size)
            assert joined.replace(b"\0", b"") == text.replace(b"\0", b""), (border, size)
