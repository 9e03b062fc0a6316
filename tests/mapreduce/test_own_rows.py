"""How what a user's classes emit is printed."""

import json

import pandas as pd
import pytest
from pyarrow import parquet
from support.commands import part_rows, pydoop_jobs

from pydoop_jobs import UsageError, run

JOB = """
from pydoop.mapreduce import api
class Mapper(api.Mapper):
    def map(self, context):
        context.emit(*eval(context.value))
"""
REDUCER = """
class Reducer(api.Reducer):
    def reduce(self, context):
        context.emit(context.key, sum(context.values))
"""
NAMED = "columns = ['a', 'b', 'n']"
ROWS = "('x,y', None), 1", r"('tab\t', b'\xff'), 2"


@pytest.fixture
def job(tmp_path):
    def write(emitted, more=""):
        (tmp_path / "job.py").write_text(JOB + more)
        (tmp_path / "a.log").write_text("".join(f"{each}\n" for each in emitted))
        return tmp_path / "job.py", tmp_path / "a.log"

    return write


def test_tuples_are_fields_and_a_bare_none_is_none(job):
    printed = {
        r"('a\tb', ('c\r\n', None)), (1, 2.5)": "a%09b\tc%0D%0A\t-\t1\t2.5",
        "None, 'v'": "v",
        "'k', None": "k",
        r"'own\tcolumns', [1]": "own\tcolumns\t[1]",
    }
    assert pydoop_jobs(*job(printed)).rows == list(printed.values())
    result = run(*job(printed), engine="local")
    assert result.rows == [tuple(row.split("\t")) for row in printed.values()]
    assert result.columns == ["col0", "col1", "col2", "col3", "col4"]


def test_a_bare_none_that_stands_for_a_column(job):
    assert sorted(pydoop_jobs(*job(["None, 1", "'a', 2", "None, 3"], REDUCER)).rows) == ["-\t4", "a\t2"]
    result = run(*job(["None, (1, 2)", "(1, 2), None", "None, (1, 2, 3)"], NAMED), engine="local")
    assert (result.columns, result.rows) == (list("abn"), [tuple("-12"), tuple("12-"), tuple("123")])


def test_null_is_the_same_on_stdout_and_in_parts(job, tmp_path):
    arguments, expected = (*job(["(None, 'a-', None), -1"]), "--null", r"\N"), ["\\N\ta-\t\\N\t-1"]
    assert pydoop_jobs(*arguments).rows == expected
    pydoop_jobs(*arguments, "-o", tmp_path / "out")
    assert part_rows(tmp_path / "out") == expected


def test_other_formats(job, tmp_path):
    assert pydoop_jobs(*job(ROWS, NAMED), "--format", "csv").rows == ["a,b,n", '"x,y",-,1', "tab%09,%FF,2"]
    pydoop_jobs(*job(["'a', 1"], REDUCER), "--format", "json", "-o", tmp_path / "json")
    assert json.loads((tmp_path / "json/part-r-00000.json").read_text()) == [{"key": "a", "value": "1"}]
    pydoop_jobs(*job(ROWS), "--format", "parquet", "-o", tmp_path / "parquet")
    columns = {"col0": ["x,y", "tab%09"], "col1": [None, "%FF"], "col2": ["1", "2"]}
    assert parquet.read_table(tmp_path / "parquet").to_pydict() == columns


def test_no_rows_still_have_their_header(job, tmp_path):
    silent = f"{NAMED}\nMapper.map = lambda *_: None"
    pydoop_jobs(*job(ROWS, silent), "--format", "csv", "-o", tmp_path / "out")
    assert part_rows(tmp_path / "out") == ["a,b,n"]


@pytest.mark.parametrize(
    ("more", "told"),
    [
        (NAMED, "3 fields, as the job's columns, but the job emitted one of 2: ['a', '1']"),
        ("", "needs rows of 3 fields, as the first"),
        ("columns = ['a', 'a']", "list of different names"),
    ],
)
def test_rows_that_do_not_fit(more, told, job):
    assert told in pydoop_jobs(*job([*ROWS, "'a', 1"], more), "--format", "csv").error()


@pytest.mark.parametrize(
    ("emitted", "more", "told"),
    [
        (["'a', 1", "None, 1"], "", "2 fields, as the first, but the job emitted one of 1"),
        (["'a', 1"], NAMED, "3 fields, as the job's columns"),
        (["'a', 1"], "columns = ['a', 'a']", "list of different names"),
    ],
)
def test_nor_do_they_make_a_table(emitted, more, told, job):
    result = run(*job(emitted, more), engine="local")
    assert (result.columns, len(result.rows)) == (["key", "value"], len(emitted))
    for convert in (result.to_arrow, lambda: pd.DataFrame(result)):
        with pytest.raises(UsageError, match=told):
            convert()


def test_columns_add_no_field_to_plain_text(job, tmp_path):
    arguments = job(["None, '/a'"], "columns = ['ip', 'url']")
    assert pydoop_jobs(*arguments).rows == ["/a"]
    run(*arguments, engine="local", output=tmp_path / "out")
    assert part_rows(tmp_path / "out") == ["/a"]
    assert pydoop_jobs(*arguments, "--format", "csv").rows == ["ip,url", "-,/a"]


def test_columns_that_name_something_else_do_not_stop_plain_text(job):
    result = run(*job(["'a', 1"], "columns = ['id', 'url', 'url', 'ip']"), engine="local")
    assert (result.columns, result.rows) == (["key", "value"], [("a", "1")])


@pytest.mark.slow
def test_parquet_from_reducers_on_hadoop(job, cluster, tmp_path):
    script, log = job([f"('k{n % 5}', None), {n}" for n in range(10)], NAMED + REDUCER)
    flags = "--format", "parquet", "-o", f"file://{tmp_path}/out", "-Dmapreduce.job.reduces=2"
    assert cluster.run(script, cluster.put(log), *flags).rows == []
    rows = sorted(parquet.read_table(tmp_path / "out").to_pylist(), key=str)
    assert rows == [{"a": f"k{n}", "b": None, "n": str(2 * n + 5)} for n in range(5)]
