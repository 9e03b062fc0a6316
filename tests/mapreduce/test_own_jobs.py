"""A team's own job files, the examples, and the Python API."""

import os
import subprocess
import sys
from collections import Counter
from datetime import date
from textwrap import dedent

import pytest
from support.commands import ROOT, local_env, part_rows, pydoop_jobs
from support.logs import dirty_log, line
from support.reference import Question, View, answer, records

from pydoop_jobs import InputError, Job, UsageError, count, run, total
from pydoop_jobs.reading.splits import SPLIT_SIZE

LOG = dirty_log(5, 600)
IN_PIECES = "-D", f"{SPLIT_SIZE}=20000"


@pytest.fixture
def log(tmp_path):
    (tmp_path / "a.log").write_bytes(LOG)
    return tmp_path / "a.log"


@pytest.fixture
def script(tmp_path):
    def write(*parts):
        (tmp_path / "job.py").write_text("from pydoop.mapreduce import api\n" + "".join(map(dedent, parts)))
        return tmp_path / "job.py"

    return write


def test_the_declared_example(log):
    views = [View(values, "") for values in records(LOG) if values and len(values) > 31]
    pairs = {(view["internal_keyword"], view["guid"]) for view in views}
    people = Counter(word for word, guid in sorted(filter(all, pairs)))
    expected = [f"{word}\t{count}" for word, count in people.most_common(20)]
    assert pydoop_jobs(ROOT / "examples/searchers.py", log).rows == expected


def test_the_example_of_pydoop_classes(log, tmp_path):
    longest = Counter()
    for row in answer(Question("etl", "province,url", ("url!=-",)), LOG).rows:
        province, url = row.split("\t")
        longest[province] = max(longest[province], len(url))
    pydoop_jobs(ROOT / "examples/longest_url.py", log, "-o", tmp_path / "out", *IN_PIECES)
    assert part_rows(tmp_path / "out") == [f"{key}\t{length}" for key, length in sorted(longest.items())]


def test_the_api_example(log):
    command = [sys.executable, ROOT / "examples/from_python.py", log]
    printed = subprocess.run(command, env=local_env(), capture_output=True, text=True, check=True).stdout
    expected = answer(Question("uv", "province", ("country=中国",), top=3), LOG).rows
    assert printed.splitlines()[:-1] == [row.replace("\t", ": ") for row in expected]


MAPPER = """
    class Mapper(api.Mapper):
        def map(self, context):
            context.emit("lines", 1)
    """
ADDER = """
    class {}({}):
        def reduce(self, context):
            context.emit(context.key, {} * sum(context.values))
    """


@pytest.mark.parametrize(
    "classes",
    [
        [("Combiner", "api.Combiner", 2), ("Reducer", "api.Reducer", 10)],
        [("MyCombiner", "api.Reducer", 2), ("Adder", "api.Reducer", 10)],
        [("Reducer", "api.Reducer", 10), ("Combiner", "Reducer", 2)],
        [("Combiner", "api.Combiner", 2), ("Reducer", "Combiner", 10)],
    ],
)
def test_combiner_and_reducer_are_told_apart(classes, script, tmp_path):
    (tmp_path / "a.log").write_text("a\nb\n\nc")
    job = script("print('loading')", MAPPER, *(ADDER.format(*each) for each in classes))
    assert pydoop_jobs(job, tmp_path / "a.log").rows == ["lines\t60"]


def test_equal_keys_meet_however_many_there_are(script, tmp_path):
    (tmp_path / "a.log").write_text("".join(f"{number % 20_000}\n" for number in range(60_000)))
    mapper = """
        class Mapper(api.Mapper):
            def map(self, context):
                text = context.value
                context.emit((int(text), text, text if context.key % 2 else str(int(text))), 1)
        """
    job = script(mapper, ADDER.format("Reducer", "api.Reducer", 1))
    rows = pydoop_jobs(job, tmp_path / "a.log", "--memory", "64M", *IN_PIECES).rows
    assert rows == [f"{number}\t{number}\t{number}\t3" for number in range(20_000)]


def test_a_mapper_alone_gets_whole_csv_rows_in_order(script, tmp_path):
    (tmp_path / "a.csv").write_text('name;note\nb;"x;\ny"\na;z\n')
    job = script("""
        from pydoop_jobs import split
        class Mapper(api.Mapper):
            def map(self, context):
                print("noise")
                context.emit(*split(context.value))
        """)
    assert pydoop_jobs(job, tmp_path / "a.csv", "--layout", "csv").rows == ["b\tx;%0Ay", "a\tz"]


@pytest.mark.parametrize(
    ("method", "fault", "told"),
    [
        *((f"{kind}.close", "1 / 0", "ZeroDivisionError") for kind in ("Mapper", "Combiner", "Reducer")),
        ("Mapper.map", "next(iter([]))", "a.log, byte"),
        ("Combiner.reduce", "{}['absent']", "{}['absent']"),
        ("Reducer.reduce", "sys.exit(0)", "SystemExit"),
        ("Mapper.close", "os._exit(0)", "ended early"),
    ],
)
def test_a_fault_anywhere_fails_the_job(method, fault, told, script, log, tmp_path):
    classes = [ADDER.format(kind, f"api.{kind}", 1) for kind in ("Combiner", "Reducer")]
    job = script("import os, sys", MAPPER, *classes, f"{method} = lambda *_: {fault}")
    assert told in pydoop_jobs(job, log, "-o", tmp_path / "out").error(1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.log", "job.py"]


@pytest.mark.parametrize(
    ("source", "flags", "cause"),
    [
        ("", [], "must define one Job"),
        ("def broken(:", [], "line 2"),
        ("import absent_module", [], "absent_module"),
        ("from pydoop_jobs import *\njob = Job('a', measure=count)", [], "must be count()"),
        (MAPPER + MAPPER.replace("class Mapper", "class Other"), [], "more than one Mapper"),
        (MAPPER, ["--by", "day"], "--by does not apply"),
    ],
)
def test_an_unusable_job_file(source, flags, cause, script):
    assert cause in pydoop_jobs(script(source), *flags).error()


def test_a_declared_job_finds_its_layout_beside_it(script, tmp_path):
    (tmp_path / "own.toml").write_text('separator = "|"\ncolumns = ["a", "b", "c"]')
    (tmp_path / "a.log").write_text("x|y|-5\nx|y|2\n")
    job = script("from pydoop_jobs import *\njob = Job('a', 'a,b', total('c'), layout='own.toml')")
    assert pydoop_jobs(job, tmp_path / "a.log").rows == ["x\ty\t-3"]


def test_the_api_gives_typed_rows_and_counters(tmp_path, capfd):
    (tmp_path / "a.log").write_bytes(b"\n".join(line(fee=fee, city_id=-20) for fee in (5, "7.0", "")))
    job = Job("fees", by=["city_id"], measure=total("fee"))
    result = run(job, tmp_path.glob("*.log"), engine="local", from_day=date(2013, 7, 21), output=None)
    assert (result.columns, result.rows) == (["city_id", "fee"], [("-20", 12)])
    assert (result.lines.counted, result.lines.filtered, result.counters["Lines"]["read"]) == (2, 1, 3)
    assert run(Job("all", measure=count()), tmp_path, engine="local").rows == [(3,)]
    assert run("pv", tmp_path / "a.log", engine="local", output=tmp_path / "out").rows is None
    assert part_rows(tmp_path / "out") == ["count\t3"]
    assert capfd.readouterr() == ("", "")


def test_the_api_raises_what_the_command_line_prints(tmp_path):
    with pytest.raises(InputError, match="list of inputs is empty"):
        run("pv", tmp_path.glob("*.log"), engine="local")
    with pytest.raises(UsageError, match="no option 'group_by'"):
        run("pv", group_by="day")
    with pytest.raises(UsageError, match="Did you mean day"):
        run("pv", by="dya", sample=True, engine="local")


def test_a_job_file_may_be_named_by_any_path_object(tmp_path):
    (tmp_path / "job.py").write_text("from pydoop_jobs import Job\njob = Job('lines')")
    [entry] = os.scandir(tmp_path)
    assert run(entry, sample=True, engine="local").rows == run("pv", sample=True, engine="local").rows
