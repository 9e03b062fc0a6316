import json
import os
import random
import shlex
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from xml.etree import ElementTree

import pytest

from pydoop_jobs.sandbox.processes import wait_until
from pydoop_jobs.tools.bench import answers
from pydoop_jobs.tools.bench.answers import Answer, Difference
from pydoop_jobs.tools.bench.command import _jobs_and_inputs
from pydoop_jobs.tools.bench.process import OUR_COMMAND, CommandLine, Stopwatch
from pydoop_jobs.tools.bench.tuning import tuned_settings
from pydoop_jobs.tools.generate import generate

ONCE = ["--runs", "1", "--no-warm-up"]
OURS = shlex.join(OUR_COMMAND)


class Bench:
    def __init__(self, folder, environment=os.environ):
        self.folder, self.temp = folder, folder / "temp"
        self.temp.mkdir()
        self._environment = {**environment, "TMPDIR": str(self.temp)}

    def start(self, *arguments):
        command = [*OUR_COMMAND, "bench", *map(str, arguments), "--json", "figures.json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self._environment, **pipes)

    def run(self, *arguments, status=0):
        process = self.start(*arguments)
        self.stdout, self.stderr = process.communicate()
        assert process.returncode == status, self.stdout + self.stderr
        assert not list(self.temp.iterdir())

    @property
    def figures(self):
        return json.loads((self.folder / "figures.json").read_text())

    @property
    def races(self):
        return [{one["name"]: one for one in race["contenders"]} for race in self.figures["races"]]


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_a_job_may_follow_its_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report").mkdir()
    assert _jobs_and_inputs(["a.log", "mine.py", "uv", "report"]) == (["mine.py", "uv"], ["a.log", "report"])


def test_local_race_from_end_to_end(bench):
    bench.run("uv", "--engine", "local", "--size", "300k", "--runs", "2", "--chart", "chart.svg")
    [race] = bench.races
    assert list(race) == [
        "pydoop-jobs",
        "Polars",
        "DuckDB",
        *["ClickHouse"] * bool(find_spec("chdb")),
        "just reading",
    ]
    ours, polars = (race[name]["figures"]["wall_seconds"] for name in ("pydoop-jobs", "Polars"))
    assert race["Polars"]["ratios"]["wall_seconds"] == polars["median"] / ours["median"]
    assert all(0 < run["query_seconds"] < run["wall_seconds"] for run in race["DuckDB"]["runs"])
    turns = [line.split(": ")[-1] for line in bench.stderr.splitlines() if ", run " in line]
    assert turns == [f"{name}, run {number} of 2" for number in (1, 2) for name in race]
    assert {"processor", "polars", "duckdb"} <= set(bench.figures["machine"])
    assert "DuckDB: " in "".join(ElementTree.parse(bench.folder / "chart.svg").getroot().itertext())


@pytest.mark.parametrize(
    "arguments",
    [
        "report etl ad-age --days 2 --usual-runs 0",
        "pages daily --tabs --gzip --files 2",
        "uv --layout combined",
        "uv --layout json",
        pytest.param(
            "report etl visits --where url=*/item/* --where ip!=116.228.8.0/22", marks=pytest.mark.slow
        ),
        pytest.param("pv uv vv ip province visits report --days 3", marks=pytest.mark.slow),
        pytest.param("pv uv visits --by url --by month,isp --by col40", marks=pytest.mark.slow),
    ],
)
def test_libraries_give_our_answers(bench, arguments):
    bench.run(*arguments.split(), "--engine", "local", "--size", "1M", *ONCE)
    assert all(race["Polars"]["ratios"] and race["DuckDB"]["ratios"] for race in bench.races)
    assert ("zcat alone" in bench.races[0]) == ("--gzip" in arguments)


def test_another_answer_gets_no_ratio(bench):
    log = bench.folder / "it's $(touch hacked); {output} [1].log"
    generate(log, lines=300)
    theirs = f"{OURS} uv {{input}} -o {{output}} --engine local --where platform=Win32"
    bench.run(
        "uv", log, "--by", "none", "--against", f"{theirs} --by none", "--engine", "local", *ONCE, status=1
    )
    [race] = bench.races
    [difference] = race["your job"]["mismatch"]["examples"]
    assert difference["key"] == "count" and int(difference["ours"]) > int(difference["theirs"]) > 0
    assert f"count: ours {difference['ours']}, theirs {difference['theirs']}" in bench.stdout
    assert race["your job"]["ratios"] == {} and race["DuckDB"]["ratios"] and race["Polars"]["ratios"]
    assert not (bench.folder / "hacked").exists()


def test_a_table_is_raced_without_the_standing_conditions(bench):
    (bench.folder / "pydoop-jobs.toml").write_text('where = ["platform=iPad"]')
    question = ["--by", "week", "--measure", "pv,uv", "--measure", "sum(fee)", "--where", "url=*/item/*"]
    bench.run("table", *question, "--lines", "2000", "--engine", "local", *ONCE)
    assert bench.races[0]["Polars"]["ratios"]
    assert "table --by week --measure 'pv,uv,sum(fee)' --where 'url=*/item/*', local" in bench.stdout


def test_a_feature_is_timed_beside_the_plain_job(bench):
    question = ["--where", "device!=bot", "--baseline", "uv"]
    bench.run("uv", *question, "--lines", "500", "--agents", "30", "--engine", "local", *ONCE)
    [race] = bench.races
    assert list(race) == ["pydoop-jobs", "plain uv", "just reading"]
    assert "device" in race["pydoop-jobs"]["commands"][0] and "device" not in race["plain uv"]["commands"][0]
    assert "times as long as plain uv" in bench.stdout and "30 agents" in bench.stdout


PORT = """from pydoop.mapreduce import api

class Mapper(api.Mapper):
    column = int(open("column.txt").read())

    def map(self, context):
        context.emit(context.value.split("\\x01")[self.column], 1)

class Reducer(api.Reducer):
    def reduce(self, context):
        context.emit(context.key, sum(context.values))
"""


def write_port(folder):
    """A job file that gives what `pv --by type` does, with data that only --files brings."""
    (folder / "port.py").write_text(PORT)
    (folder / "data").mkdir()
    (folder / "data/column.txt").write_text("4")
    return ["port.py", "--files", "data/column.txt"]


def test_a_job_file_is_timed_beside_the_job_it_replaces(bench):
    generate(bench.folder / "track.log", lines=300)
    arguments = [*write_port(bench.folder), "track.log", "--engine", "local", *ONCE, "--against"]
    for by, status in ("type", 0), ("platform", 1):
        bench.run(*arguments, f"{OURS} pv {{input}} -o {{output}} --engine local --by {by}", status=status)
        assert bool(bench.races[0]["your job"]["mismatch"]) == bool(status)


def test_interrupt_stops_the_rival_and_cleans_up(bench):
    waits = "sh -c 'echo $$ > pid; exec sleep 600' - {input} {output}"
    process = bench.start("pv", "--lines", "10", "--against", waits, "--engine", "local", *ONCE)
    pid = bench.folder / "pid"
    while process.poll() is None and not (pid.exists() and pid.read_text()):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    assert not list(bench.temp.iterdir())
    assert not os.path.exists(f"/proc/{int(pid.read_text())}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["uv", "--by", "citty"], "Did you mean city"),
        (["uv", "absent.log"], "does not exist"),
        (["uvv", "--size", "1M"], "'uvv' is no job"),
        (["visits", "--layout", "json"], "do not have visits on a json log"),
        (["uv", "--where", "device!=bot"], "do not have device"),
        (["uv", "--where", "url~("], "cannot read the condition"),
        (["uv", "--measure", "pv"], "uv takes no --measure"),
        (["absent.py"], "there is no file absent.py"),
        (["uv", "--layout", "combined", "--broken", "1"], "only a track log"),
        (["uv", "--against", "their-job {input}"], "needs both"),
        (["uv", "--against", "sh -c 'job {input} {output}'"], "cannot stand inside a script"),
    ],
)
def test_mistakes_are_refused(bench, arguments, message):
    bench.run(*arguments, "--engine", "local", status=2)
    assert message in bench.stderr


def test_a_web_log_is_known_by_its_first_line(bench):
    for layout in "combined", "json":
        log = bench.folder / layout
        generate(log, lines=5, layout=layout)
        bench.run("uv", f"file:{log}", "--engine", "hadoop", status=2)
        assert f"time a {layout} log with --engine local" in bench.stderr
    log.write_text(log.read_text().replace("request_uri", "uri"))
    bench.run("uv", log, status=2)
    assert "have no request_uri" in bench.stderr


def test_peak_memory_is_the_commands_own(tmp_path):
    ballast = b"x" * 200_000_000
    small, large = (
        Stopwatch(tmp_path).run("it", CommandLine([sys.executable, "-c", f"b'x' * {size}"]))[
            "peak_memory_bytes"
        ]
        for size in (1, 80_000_000)
    )
    assert small < 40_000_000 < 80_000_000 < large < len(ballast)


def answer(lines, value_columns):
    text, found = b"\n".join(lines), Answer(value_columns)
    found.add(text[start : start + 1000] for start in range(0, len(text), 1000))
    return found


def test_big_answers_are_compared_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(answers, "MOST_LINES_KEPT", 500)
    lines = [b"key%d\t1" % number for number in range(20_000)]
    ours = answer(lines, 1)
    assert ours.matches(answer(random.Random(0).sample(lines, len(lines)), 1))
    assert not ours.matches(answer([*lines[1:], lines[1]], 1))
    differences = ours.differences(answer([line + b"0" for line in lines], 1))
    assert 0 < len(differences) <= 500
    assert {(one.ours, one.theirs) for one in differences} == {("1", "10")}


def test_rows_differ_by_how_often_they_occur():
    ours, theirs = answer([b"a\tb", b"a\tb", b"c"], 0), answer([b"a\tb", b"c", b"\x1b"], 0)
    assert ours.differences(theirs) == [Difference("%1B", None, "(1x)"), Difference("a b", "(2x)", "(1x)")]


def test_tuned_java_takes_over_our_settings_but_not_our_small_heap():
    ours = {"mapreduce.job.reduce.slowstart.completedmaps": "1.0", "mapreduce.map.java.opts": "-Xmx348m"}
    tuned = tuned_settings(ours, 10**10, 2, has_many_keys=True)
    assert tuned["mapreduce.job.reduce.slowstart.completedmaps"] == "1.0"
    assert "-Xmx1638m" in tuned["mapreduce.map.java.opts"]
    assert "TieredStopAtLevel" not in tuned["mapreduce.map.java.opts"]


def hadoop(sandbox, *arguments):
    return subprocess.check_output(["hadoop", *map(str, arguments)], env=sandbox.environment(), text=True)


def check_cluster_races(bench, sandbox, rivals):
    for race in bench.races:
        for name in rivals:
            assert {"wall_seconds", "task_cpu_seconds", "container_megabyte_seconds"} <= set(
                race[name]["ratios"]
            )
    assert "pydoop-jobs-bench" not in hadoop(sandbox, "fs", "-ls", ".")


def test_small_race_on_hadoop(tmp_path, sandbox):
    bench = Bench(tmp_path, sandbox.environment())
    bench.run("uv", "--engine", "hadoop", "--size", "2M", "--broken", "3", "--floor-runs", "0", *ONCE)
    check_cluster_races(bench, sandbox, ["tuned Java", "usual Java"])
    shuffled = {name: one["runs"][0]["shuffle_bytes"] for name, one in bench.races[0].items()}
    assert 0 < shuffled["tuned Java"] < shuffled["usual Java"]


def test_each_answer_on_hadoop_is_read_afresh(tmp_path, sandbox):
    """The rival's part has the name of ours, which the client has just read."""
    bench = Bench(tmp_path, sandbox.environment())
    generate(tmp_path / "track.log", lines=50)
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/part-r-00000").write_text("count\t7\n")
    folder = f"/tmp/bench-input-{os.urandom(4).hex()}"
    hadoop(sandbox, "fs", "-put", tmp_path / "track.log", folder)
    theirs = """sh -c 'hadoop fs -put theirs "$2"' - {input} {output}"""
    arguments = ["ip", f"{folder}*", "--by", "none", "--against", theirs, "--floor-runs", "0"]
    bench.run(*arguments, "--engine", "hadoop", *ONCE, status=1)
    hadoop(sandbox, "fs", "-rm", folder)
    [difference] = bench.races[0]["your job"]["mismatch"]["examples"]
    assert difference["theirs"] == "7" != difference["ours"]
    assert bench.figures["races"][0]["input_bytes"] == (tmp_path / "track.log").stat().st_size


@pytest.mark.slow
def test_a_job_file_on_hadoop(tmp_path, sandbox):
    bench = Bench(tmp_path, sandbox.environment())
    theirs = f"{OURS} pv {{input}} -o {{output}} --engine hadoop --by type"
    options = ["--lines", "300", "--engine", "hadoop", "--runs", "1", "--floor-runs", "0"]
    bench.run(*write_port(tmp_path), "--against", theirs, *options)
    [race] = bench.races
    assert list(race) == ["pydoop-jobs", "your job"] and race["your job"]["ratios"]


@pytest.mark.slow
def test_interrupt_on_hadoop_kills_the_rivals_application(tmp_path, sandbox):
    bench = Bench(tmp_path, sandbox.environment())
    process = bench.start("pv", "--engine", "hadoop", "--size", "20M", "--floor-runs", "0", *ONCE)
    assert any("pydoop-jobs, run 1" in line for line in process.stderr)
    [printed] = bench.temp.glob("*/out")  # tuned Java is next, and first prints its application's id
    assert wait_until(lambda: printed.read_text().startswith("application_"), 120)
    application = printed.read_text().split()[0]
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    status = subprocess.check_output(
        ["yarn", "application", "-status", application], env=sandbox.environment()
    )
    assert b"State : KILLED" in status
    assert "pydoop-jobs-bench" not in hadoop(sandbox, "fs", "-ls", ".")


@pytest.mark.slow
def test_every_java_rival_on_a_dirty_log(tmp_path, sandbox):
    bench = Bench(tmp_path, sandbox.environment())
    bench.run(
        "pv", "uv", "province", "etl", "--engine", "hadoop", "--size", "8M", "--broken", "3", "--runs", "1"
    )
    check_cluster_races(bench, sandbox, ["tuned Java", "usual Java", "an empty job", "just reading"])


@pytest.mark.slow
def test_lookup_startup_and_growth(bench):
    bench.run("lookup", "startup", "pv", "--engine", "local", "--size", "100k", "--size", "1M", *ONCE)
    lookup, startup, *_ = bench.races
    assert lookup["ip2region for Java"]["ratios"]["query_seconds"] > 0
    assert startup["python -c pass"]["is_floor"]
    [growth] = bench.figures["growth"]
    assert growth["input_ratio"] == pytest.approx(10, rel=0.02)
