"""A result from Python, in pandas, Polars, DuckDB and Arrow."""

import copy
import pickle
import subprocess
import sys
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from support.commands import local_env
from support.docs import examples
from support.logs import line

from pydoop_jobs import Result, UsageError, run

LOG = [line(platform="牛奶", fee="12.50"), line(platform="牛奶", fee="1e-18"), line(platform="")]
COLUMNS = ["platform", "views", "sum_fee", "avg_fee"]
TYPES = [pa.string(), pa.int64(), pa.decimal128(38, 18), pa.decimal128(38, 6)]
ROWS = [(None, 1, None, None), ("牛奶", 2, Decimal("12.500000000000000001"), Decimal("6.25"))]
TAKERS = {
    "to_arrow": lambda result: result.to_arrow(),
    "pyarrow": pa.table,
    "pandas": lambda result: pa.Table.from_pandas(pd.DataFrame(result)),
    "polars": lambda result: pl.DataFrame(result).to_arrow(),
    "duckdb": lambda result: pa.table(duckdb.sql("select * from result")),
}
each_taker = pytest.mark.parametrize("take", TAKERS.values(), ids=TAKERS)


def rows_in(table):
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.log").write_bytes(b"\n".join(LOG))
    return tmp_path / "logs"


@pytest.fixture
def ask(logs):
    options = {"by": "platform", "measure": "pv,sum(fee),avg(fee)", "engine": "local"}
    return lambda **more: run("table", logs, **options | more)


@each_taker
def test_values_and_nulls(take, ask):
    result = ask()
    for _ in range(2):  # a stream can be read only once, but a result again
        table = take(result)
        assert (table.column_names, rows_in(table)) == (COLUMNS, ROWS)
    assert rows_in(take(ask(by="none"))) == [(3, *ROWS[1][2:])]


@pytest.mark.parametrize("where", [(), "platform=none of them"], ids=["some", "empty"])
def test_types(where, ask, tmp_path):
    result, count = ask(where=where), 0 if where else 2
    ask(where=where, output=tmp_path / "out", format="parquet")
    assert result.to_arrow() == pa.table(result) == parquet.read_table(tmp_path / "out/part-r-00000.parquet")
    assert result.to_arrow().schema == pa.schema(zip(COLUMNS, TYPES, strict=True))
    frame = pd.DataFrame(result)
    assert (list(frame), len(frame)) == (COLUMNS, count)
    assert list(map(str, frame.dtypes)) == ["string[pyarrow]", "int64", "object", "object"]
    assert pl.DataFrame(result).dtypes == [pl.String, pl.Int64, pl.Decimal(38, 18), pl.Decimal(38, 6)]
    relation = duckdb.sql("select * from result")
    assert list(map(str, relation.types)) == ["VARCHAR", "BIGINT", "DECIMAL(38,18)", "DECIMAL(38,6)"]
    assert len(relation.fetchall()) == count


def test_pandas_can_reckon_with_the_decimals(ask):
    frame = pd.DataFrame(ask())
    share = frame.sum_fee / frame.views
    assert pd.isna(share[0]) and share[1] == Decimal("6.2500000000000000005")
    assert frame.avg_fee.astype(float).sum() == 6.25


@each_taker
def test_the_reports_totals(take, logs):
    result = run("report", logs, engine="local")
    assert take(result).to_pylist() == [result.report["totals"]]


def test_totals_keep_their_types_where_the_log_gives_none(logs):
    some, none = (run("report", logs, engine="local", where=where) for where in ((), "platform=none of them"))
    assert some.to_arrow().schema == none.to_arrow().schema
    assert none.to_arrow()["bounce_rate"] == pa.chunked_array([[None]], pa.float64())


_CLASSES = """
from pydoop.mapreduce import api

class Mapper(api.Mapper):
    def map(self, context):
        if context.key == 0:
            context.emit("a", (None, 1))
            context.emit("b", (b"\\xff", None))
"""


def test_pydoop_classes_give_text_and_nulls(logs, tmp_path):
    (tmp_path / "job.py").write_text(_CLASSES)
    result = run(tmp_path / "job.py", logs, engine="local")
    assert rows_in(pa.table(result)) == [("a", None, "1"), ("b", "%FF", None)]
    assert list(pd.DataFrame(result)) == result.columns and pickle.loads(pickle.dumps(result)) == result


@each_taker
def test_rows_that_went_to_a_folder(take, ask, tmp_path):
    result = ask(output=tmp_path / "out")
    assert result and result.rows is None and result.columns == COLUMNS
    with pytest.raises((UsageError, duckdb.Error), match="went to `output`"):
        take(result)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))])
def test_a_result_can_be_pickled(clone, ask, logs):
    for result in (ask(), run("report", logs, engine="local")):
        table, twin = result.to_arrow(), clone(result)
        assert isinstance(twin, Result) and twin == result != ask(by="none")
        assert (twin.rows, twin.lines, twin.report) == (result.rows, result.lines, result.report)
        assert twin.to_arrow() == table


def python(program, folder):
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, env=local_env(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_the_example_in_the_docs(logs, monkeypatch):
    monkeypatch.chdir(logs.parent)
    monkeypatch.setattr("os.environ", local_env())
    [example], names = examples("onward.md", "pandas, Polars and DuckDB"), {}
    exec(example, names)
    assert {len(names[name]) for name in ("in_pandas", "in_polars", "in_duckdb", "in_arrow")} == {1}


_LARGE_EXTRACT = """
import sys, pydoop_jobs
result = pydoop_jobs.run("etl", "large.log", by="id,url")
assert pydoop_jobs.run("pv", "large.log").rows == [(600_000,)] and "pyarrow" not in sys.modules

import pandas as pd, polars as pl
before = sys.getallocatedblocks()
frames = pd.DataFrame(result), pl.DataFrame(result)
assert sys.getallocatedblocks() - before < 100_000
for frame in frames:
    assert frame.shape == (600_000, 2) and list(frame["id"][599_998:]) == ["599998", "599999"]
"""


def test_a_large_extract_makes_no_object_for_a_row_and_arrow_is_loaded_only_for_it(tmp_path):
    form = line(14, id="%d") + b"\n"
    (tmp_path / "large.log").write_bytes(b"".join(form % number for number in range(600_000)))
    python(_LARGE_EXTRACT, tmp_path)
