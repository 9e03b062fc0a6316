"""The scan, on every vector path. Like all test_kernel*.py it needs no more than cross_arch.sh provides."""

import random
from dataclasses import replace

import pytest
from support import reference
from support.kernel import check, fenced, scanned
from support.logs import dirty_line, dirty_log, draw_question, line
from support.own_logs import draw_file, draw_log, draw_own_question
from support.reference import Question

from fastparse.borders import RecordFinder, next_line_start, whole_lines
from fastparse.lines import use_vector_path, vector_paths
from fastparse.quoting import Quoting
from pydoop_jobs.layouts.cutting import splitter_of
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.layouts.loading import load_layout

EVERY_COLUMN = "id,url,path,page_id,referer_host,ip,track_time,button_position"


@pytest.fixture(params=vector_paths(), autouse=True)
def vector_path(request):
    use_vector_path(request.param)
    yield
    use_vector_path(vector_paths()[0])


@pytest.mark.parametrize("seed", range(8))
def test_drawn_questions(seed):
    rng = random.Random(seed)
    text = line() + b"\n" + dirty_log(seed, 300, 0.2).removeprefix(b"\xef\xbb\xbf")
    for _ in range(5):
        check(draw_question(rng, places=False)._replace(top=0), text)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "family", ["combined", "none quoting", "csv quoting", "access-log quoting", "long separator"]
)
def test_drawn_questions_in_drawn_layouts(family, seed, tmp_path):
    rng = random.Random(f"kernel {family} {seed}")
    log = draw_log(rng, family)
    (tmp_path / "own.toml").write_text(log.toml())
    text = draw_file(rng, log, 100, is_bare=True)
    reading = replace(log.layout, max_fields=log.layout.max_fields or 0)  # no head has been looked at
    for _ in range(4):
        question = draw_own_question(rng, log, is_bare=True)
        check(question, text, reading, layout=log.built_in or str(tmp_path / "own.toml"))


@pytest.mark.parametrize("size", [16_000, 16_384, 50_000, 128 * 1024 - 150, 128 * 1024, 300_000])
def test_long_lines(size):
    rng = random.Random(size)
    long_lines = [
        line(cookie=b"c" * size, button_position="last"),
        line(36, b"\t", keyword=b"k" * size, url=b"http://example.com/" + b"\xff" * 3000 + b"?topicId=7"),
        line(size),
        line(**dict.fromkeys(reference.COLUMNS[18:], b"v" * (size // 16))),
    ]
    text = b"".join(each + b"\r\n" + dirty_line(rng) + b"\n" for each in long_lines)
    check(Question("etl", EVERY_COLUMN), text)


def test_crlf_at_every_place_near_the_end_of_a_window():
    rest = (line(id=2) + b"\r\n") * 50
    for size in range(128 * 1024 - 3, 128 * 1024 + 3):
        first = line(cookie=b"c" * (size - len(line())))
        check(Question("pv", "id,button_position"), first + b"\r\n" + rest)


@pytest.mark.parametrize("at_end", [True, False])
@pytest.mark.parametrize("before", [0, 40])
def test_never_reads_outside_its_buffer(before, at_end):
    last = (
        line(url="http://example.com/?topicId=1", referer="//Example.com", button_position="牛奶") + b"\r\n"
    )
    for length in range(0, len(last) + 1, 1 if at_end else 50):
        with fenced((line() + b"\n") * before + last[:length], at_end) as view:
            question = Question("etl", EVERY_COLUMN)
            assert scanned(question, view) == scanned(question, bytes(view))


@pytest.mark.parametrize("layout", ["track", "combined", "csv"])
def test_helpers_never_read_outside_their_buffer(layout):
    layout = load_layout(layout)
    split = splitter_of(layout._replace(separator=layout.separator or b","))
    text = b'a\x01"b ""c""", [d e] "f\\" g",\xe7\x89\x9b null\r\n'
    for end in range(len(text) + 1):
        with fenced(text[:end]) as view:
            for function in (split, whole_lines, RecordFinder(b",").measure, lambda t: next_line_start(t, 0)):
                assert function(view) == function(text[:end])


def test_any_bytes_print_as_the_reference_has_them():
    rng, split = random.Random(1), splitter_of(load_layout("track"))
    edges = bytes.fromhex("00 09 20 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 ed ef f0 f4 f5 ff")
    pieces = [*(bytes([byte]) for byte in edges), b"\x01", b"null", b"\\N", b"x" * 15, "牛🙂".encode()]
    for _ in range(3000):
        text = b"".join(rng.choices(pieces, k=rng.randint(1, 12)))
        assert split(text) == reference.split(text), text


@pytest.mark.parametrize(
    ("quoting", "separator", "text", "values"),
    [
        (Quoting.CSV, b",", b'a,"b,""c""", "d" ,"",e"f', ["a", 'b,"c"', "d", None, 'e"f']),
        (Quoting.CSV, b";", b'"a\r\nb";c,d;', ["a%0D%0Ab", "c,d", None]),
        (Quoting.ACCESS_LOG, b" ", rb'a [b c] "d \"e\" \\" "" f', ["a", "b c", r"d \"e\" \\", None, "f"]),
        (Quoting.ACCESS_LOG, b" ", b'a "cut off\nb "c"', ["a", '"cut off']),
    ],
)
def test_quoting(quoting, separator, text, values):
    assert splitter_of(Layout("own", separator, (), quoting=quoting))(text) == values
