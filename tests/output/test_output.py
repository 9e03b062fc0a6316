"""The forms that a result takes."""

import csv
import io
import json
import os
import pty

import duckdb
import pytest
from support.commands import finish, part_rows, pydoop_jobs, start
from support.logs import dirty_log, line
from support.reference import answer

from pydoop_jobs.reading.splits import SPLIT_SIZE

DIRTY = dirty_log(1, 400)
ETL_COLUMNS = ["ip", "url", "page_id", "country", "province", "city"]


@pytest.fixture
def log(tmp_path):
    """`log(column=[values])` writes a line for each value."""

    def write(**columns):
        [(name, values)] = columns.items()
        (tmp_path / "a.log").write_bytes(b"\n".join(line(**{name: value}) for value in values))
        return tmp_path / "a.log"

    return write


@pytest.fixture
def dirty(tmp_path):
    (tmp_path / "dirty.log").write_bytes(DIRTY)
    return tmp_path / "dirty.log"


@pytest.mark.parametrize("job", ["visits", "etl"])
def test_a_folder_holds_the_same_lines_as_stdout(job, dirty, tmp_path):
    command = job, dirty, "-D", f"{SPLIT_SIZE}=9000"
    assert pydoop_jobs(*command, "-o", tmp_path / "new/out").rows == []
    assert part_rows(tmp_path / "new/out") == pydoop_jobs(*command).rows == answer(job, DIRTY).rows


def test_csv_guards_formulas_and_nothing_else_does(log):
    command = "pv", log(keyword=["=1+1", "-20", "", '@a,"b"']), "--by", "keyword"
    assert pydoop_jobs(*command, "--format", "csv").rows == [
        *("keyword,views", "-,1", "-20,1", "'=1+1,1", '"\'@a,""b""",1')
    ]
    assert json.loads(pydoop_jobs(*command, "--format", "json").stdout)[2] == {"keyword": "=1+1", "views": 1}
    assert "=1+1\t1" in pydoop_jobs(*command).rows


def test_a_dirty_extract_as_csv_and_json(dirty):
    rows = [row.split("\t") for row in answer("etl", DIRTY).rows]
    command = "etl", dirty, "-D", f"{SPLIT_SIZE}=9000", "--format"
    objects = json.loads(pydoop_jobs(*command, "json").stdout)
    assert objects == [dict(zip(ETL_COLUMNS, row, strict=True)) for row in rows]
    guarded = [[cell.replace("=1+1", "'=1+1") for cell in row] for row in rows]
    assert list(csv.reader(io.StringIO(pydoop_jobs(*command, "csv").stdout))) == [ETL_COLUMNS, *guarded]


@pytest.mark.parametrize(
    ("job", "form", "text"),
    [
        ("pv", "tsv", "count\t0\n"),
        ("pv", "csv", "views\n0\n"),
        ("pv", "json", '[\n{"views": 0}\n]\n'),
        ("uv", "tsv", ""),
        ("uv", "csv", "city_id,visitors\n"),
        ("etl", "json", "[]\n"),
    ],
)
def test_a_result_of_nothing(job, form, text, log, tmp_path):
    command = job, log(id=[1]), "--where", "id=2", "--format", form
    assert pydoop_jobs(*command).stdout == text
    pydoop_jobs(*command, "-o", tmp_path / "out")
    assert [part.read_text() for part in (tmp_path / "out").glob("part-*")] == [text]


@pytest.mark.parametrize(("job", "columns"), [("etl", ETL_COLUMNS), ("vv", ["day", "visits"])])
def test_duckdb_finds_the_same_rows_in_parquet(job, columns, dirty, tmp_path):
    flags = "--format", "parquet", "-o", tmp_path / "out", "-D", f"{SPLIT_SIZE}=9000"
    assert pydoop_jobs(job, dirty, *flags).rows == []
    table = duckdb.read_parquet(f"{tmp_path}/out/part-*.parquet")
    assert table.columns == columns
    expected = [
        [None if cell == "-" else cell for cell in row.split("\t")] for row in answer(job, DIRTY).rows
    ]
    assert [[cell and str(cell) for cell in row] for row in table.fetchall()] == expected


def test_a_terminal_gets_an_aligned_table_that_cannot_steer_it(log):
    ours, theirs = pty.openpty()
    process = start("pv", log(keyword=["牛奶"] * 1200 + ["\x1b[2J"]), "--by", "keyword", stdout=theirs)
    assert finish(process).status == 0
    os.write(theirs, b"$")
    with open(ours, "rb", buffering=0) as terminal:
        shown = b"".join(iter(lambda: terminal.read(1), b"$"))
    os.close(theirs)
    assert shown.decode().splitlines() == [
        "keyword  views",
        "-------  -----",
        "%1B[2J       1",
        "牛奶     1,200",
    ]


def test_a_closed_pipe_is_quiet(log):
    process = start("etl", log(id=range(20_000)))
    process.stdout.close()
    assert (process.wait(), b"Error" in process.stderr.read()) == (141, False)
    process.stderr.close()


def test_a_full_stdout_fails(log):
    with open("/dev/full", "wb") as full:
        assert "No space left" in pydoop_jobs("pv", log(id=[1]), stdout=full).error(1)


@pytest.mark.parametrize(
    "table",
    [
        "1\t上海\n-20\tAbroad\n2\tAbroad\n",
        '\ufeffCities\r\nid;name\r\n1,0;上海\r\n"-20";"Abroad"\r\n2;Abroad',
        "name,id\n上海,1\nAbroad,-20\nAbroad,2\n",
    ],
)
def test_names(table, log, tmp_path):
    (tmp_path / "names.csv").write_text(table)
    command = "uv", log(city_id=[1, -20, 2, 3]), "--names", tmp_path / "names.csv"
    assert pydoop_jobs(*command).rows == ["3\t1", "Abroad\t1", "上海\t1"]  # one visitor, seen twice abroad
    assert pydoop_jobs(*command, "--where", "city_id=上海,3").rows == ["3\t1", "上海\t1"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"1,a\n1,b\n", "two names"),
        (b"1,a,b\n", "two columns"),
        (b"1\n2\n", "two columns"),
        (b'1,"a\n2,b\n', "never closed"),
        ("1,上海".encode("gbk"), "not UTF-8"),
    ],
)
def test_unusable_names(table, cause, tmp_path):
    (tmp_path / "names.csv").write_bytes(table)
    message = pydoop_jobs("uv", "--names", tmp_path / "names.csv").error()
    assert cause in message and "names.csv" in message
