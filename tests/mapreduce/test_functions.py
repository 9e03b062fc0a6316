"""Users' functions as dimensions."""

import json
import threading
from collections import Counter

import pytest
from support.commands import ROOT, pydoop_jobs
from support.logs import line

from pydoop_jobs import Job, JobError, UsageError, dimension, distinct, run, total
from pydoop_jobs.reading.splits import SPLIT_SIZE

REFERERS = ["http://www.baidu.com/s", "http://weibo.com/1", "", "http://blog.example/"]
CHANNELS = ["direct\t500", "link\t500", "search\t500", "social\t500"]
WITH_A_TABLE = """
import json
from pydoop_jobs import Job, dimension
from beside import shout

KINDS = json.load(open("kinds.json"))

@dimension("referer_host")
def kind(host):
    print("asked", host)
    return KINDS[host] if host else None

job = Job("kinds", by=[dimension(kind, name="loud")(shout), "device"], measure="pv,uv", where=["url~^http"])
"""
KINDS = {"www.baidu.com": "search", "weibo.com": "social", "blog.example": "social"}
ROWS = ["-\tbot\t500\t500", "SEARCH\tbot\t500\t500", "SOCIAL\tbot\t1000\t1000"]


@pytest.fixture
def log(tmp_path):
    lines = (line(id=n, guid=n, referer=REFERERS[n % 4], user_agent="Googlebot/2.1") for n in range(2000))
    (tmp_path / "a.log").write_bytes(b"\n".join(lines))
    return tmp_path / "a.log"


@pytest.fixture
def job_with(tmp_path):
    def written(kinds):
        (tmp_path / "job.py").write_text(WITH_A_TABLE)
        (tmp_path / "beside.py").write_text("def shout(text):\n    return text and text.upper()\n")
        (tmp_path / "kinds.json").write_text(json.dumps(kinds))
        return tmp_path / "job.py", "--files", tmp_path / "kinds.json"

    return written


def test_the_example_as_a_job_and_for_other_jobs(log, tmp_path):
    example = ROOT / "examples/channels.py"
    assert pydoop_jobs(example, log).rows == CHANNELS
    assert pydoop_jobs("pv", log, "--dimensions", example, "--by", "channel").rows == CHANNELS
    flags = "--dimensions", example, "--where", "channel=s*", "-o", tmp_path / "out"
    assert pydoop_jobs("report", log, *flags).status == 0
    assert json.loads((tmp_path / "out/report.json").read_text())["totals"]["views"] == 1000


def test_it_is_called_once_for_each_different_value_whatever_the_threads(log):
    calls = Counter()

    @dimension("referer_host")
    def size(host):
        calls[host] += 1
        return host and len(host) / 2

    job = Job("sizes", measure=[total(size), distinct(size, "kinds")], where=["size>=5"])
    for runs in (1, 2):
        assert run(job, log, engine="local", settings={SPLIT_SIZE: 5000}).rows == [(6250, 2)]
        assert calls == dict.fromkeys(["www.baidu.com", "weibo.com", "blog.example", None], runs)


def test_a_job_file_with_a_table_and_a_module(job_with, log):
    finished = pydoop_jobs(*job_with(KINDS), log, f"-D{SPLIT_SIZE}=5000")
    assert finished.rows == ROWS and finished.stderr.count("asked") == 4


def test_an_exception_fails_the_job_with_the_value_unless_its_lines_are_left_out(job_with, log):
    job = job_with({"www.baidu.com": "search", "weibo.com": "social"})
    for flags in ([], ["--where", "loud=SEARCH"], ["--where", "kind>1", "--max-rejected", 100]):
        message = pydoop_jobs(*job, log, *flags).error(1)
        assert "kind failed on 'blog.example'" in message and "KINDS[host]" in message
    assert len(pydoop_jobs(*job, log, "--where", "referer_host!=blog.*").rows) == 3


def test_an_exception_also_fails_a_mapper_that_reads_the_function_by_name(log, tmp_path):
    (tmp_path / "job.py").write_text(
        "from pydoop.mapreduce import api\nfrom pydoop_jobs import dimension\n"
        "kind = dimension('referer_host', name='kind')(lambda host: {}[host])\n"
        "class Mapper(api.Mapper):\n"
        "    def map(self, context):\n        context.emit(context.fields['kind'], 1)\n"
    )
    assert "kind failed on 'www.baidu.com'" in pydoop_jobs(tmp_path / "job.py", log).error(1)


def test_a_header_is_no_value(tmp_path):
    (tmp_path / "a.csv").write_text("name,age\nx,34\ny,36\nz,41\n")
    age = dimension("age", name="age")(lambda text: int(text) // 10 * 10)
    assert run("pv", tmp_path / "a.csv", by=[age], engine="local").rows == [("30", 2), ("40", 1)]


def test_answers_print_as_logged_values_do(log):
    answers = dict(zip(REFERERS, ["a\tb\n", b"\xff", None, " null "], strict=True))
    odd = dimension("referer", name="odd")(lambda referer: answers[referer or ""])
    assert run("pv", log, by=odd, engine="local").rows == [("%FF", 500), ("-", 1000), ("a%09b%0A", 500)]


def test_other_libraries_missing_values_and_answers_that_are_none(log):
    import pandas as pd

    answers = dict(zip(REFERERS, [pd.NA, pd.NaT, float("nan"), "nan"], strict=True))
    odd = dimension("referer", name="odd")
    assert run("pv", log, by=odd(lambda each: answers[each or ""]), engine="local").rows == [
        ("-", 1500),
        ("nan", 500),
    ]
    with pytest.raises(JobError, match="not <generator"):
        run("pv", log, by=odd(lambda each: (yield each)), engine="local")
    with pytest.raises(UsageError, match="Did you mean odd"):
        run("pv", log, by="od", dimensions=[odd(len)], engine="local")


def test_more_values_than_the_cache_holds(tmp_path):
    (tmp_path / "a.csv").write_text("number,other\n" + "".join(f"{n:0200},x\n" for n in range(40_000)))
    same = dimension("number", name="same")(lambda text: f"{int(text)}.{'0' * 200}")
    options = {"layout": "csv", "memory": "64M", "engine": "local", "dimensions": [same]}
    result = run("table", tmp_path / "a.csv", measure="sum(same)", where="number~[05]$", **options)
    assert result.rows == [(sum(range(0, 40_000, 5)),)]


@pytest.mark.parametrize(
    ("by", "cause"),
    [
        ([len], "marked as in @dimension"),
        ([dimension("path", name="time")(len)], "cannot be named time"),
        ([dimension("paht")(len)], "Did you mean path?"),
    ],
)
def test_refusals(by, cause, log):
    with pytest.raises(UsageError, match=cause):
        run("pv", log, by=by, engine="local")


def test_a_job_file_with_functions_agents_and_a_regex_on_hadoop(job_with, log, cluster):
    assert cluster.run(*job_with(KINDS), f"file://{log}").rows == ROWS


@pytest.mark.slow
def test_functions_from_python_on_hadoop(log, cluster, in_process):
    kind, lock = dimension("referer_host", name="kind"), threading.Lock()
    result = run("pv", f"file://{log}", by=kind(lambda host: KINDS.get(host)))
    assert result.application_ids and result.rows == [("-", 500), ("search", 500), ("social", 1000)]
    with pytest.raises(JobError, match="kind failed on None"):
        run(
            "pv",
            f"file://{log}",
            by=kind(lambda host: KINDS[host]),
            settings={"mapreduce.map.maxattempts": 1},
        )
    with pytest.raises(UsageError, match="define it in a job file"):
        run("pv", f"file://{log}", by=kind(lambda host: lock.locked()))
