"""`{day}`, ranges and backfills, on logs in which some of each day's lines arrive a day late."""

import json
import os
import re
import shlex
import signal
import subprocess
from datetime import date, timedelta
from pathlib import Path

import pytest
from support.commands import COMMAND, ROOT, finish, local_env, part_rows, pydoop_jobs, start, wait_for
from support.logs import line

import pydoop_jobs as api
from pydoop_jobs.model.days import days_in, on_day

DAYS = ["2026-12-30", "2026-12-31", "2027-01-01"]
RANGE = f"{DAYS[0]}..{DAYS[-1]}"
BOTH = ["logs/dt={day}", "logs/dt={day+1}"]
OWN_LINES = {"from_day": "{day}", "to_day": "{day}"}
FLAGS = ["--from", "{day}", "--to", "{day}", "--day", RANGE]
VIEWS = [11, 12, 13]


def write_logs(first, count, on_time=10):
    """Folder N has `on_time` lines of its own day, and N late ones of the day before."""
    for number in range(count):
        day = first + timedelta(number)
        times = [f"{day} 09:00:00"] * on_time + [f"{day - timedelta(1)} 23:59:59"] * number
        Path(f"logs/dt={day}").mkdir(parents=True, exist_ok=True)
        Path(f"logs/dt={day}/a.log").write_bytes(b"".join(line(track_time=time) + b"\n" for time in times))


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYDOOP_JOBS_CONFIG", os.devnull)
    write_logs(date(2026, 12, 30), 4)


def run(job="pv", inputs=BOTH, **options):
    return api.run(job, inputs, **{"engine": "local", "day": RANGE, **OWN_LINES, **options})


def counts(folder="out"):
    return [int(part_rows(day)[0].split("\t")[1]) for day in sorted(Path(folder).iterdir())]


def told(name):
    return json.loads(Path(name).read_text())


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("{day-7}/{day}/{day+1}", "2024-02-21/2024-02-28/2024-02-29"),
        ("{day:%Y%m%d}%d/{day+2:%Y/%-m/日\udcff%d}", "20240228%d/2024/3/日\udcff01"),
        ("{{day},{day+1}}", "{2024-02-28,2024-02-29}"),
        ("{day,night}/{day-a,day-b}/{days}", "{day,night}/{day-a,day-b}/{days}"),
    ],
)
def test_offsets_and_formats(text, filled):
    assert on_day(text, "2024-02-28") == filled


def test_the_longest_range():
    assert len(days_in("2020-01-01..2030-01-07")) == 3660
    with pytest.raises(api.UsageError, match="3,661 days"):
        days_in("2020-01-01..2030-01-08")


@pytest.mark.parametrize("inputs", [BOTH, "logs/dt={{day},{day+1}}", "logs/*={day:%Y}-*", "logs"])
def test_a_range_with_one_result_reads_each_file_once(inputs):
    result = run(inputs=inputs)
    assert (result.rows, result.lines.read, result.days) == ([(sum(VIEWS),)], 46, None)


def test_the_configs_input_takes_an_offset(monkeypatch):
    Path("team.toml").write_text('input = ["logs/dt={day}", "logs/dt={day+1:%Y-%m-%d}"]')
    monkeypatch.setenv("PYDOOP_JOBS_CONFIG", "team.toml")
    assert run(inputs=None, day=date(2026, 12, 31)).rows == [(12,)]


def test_a_backfill_of_reports():
    flags = "-o", "out/dt={day}", "--html", "{day}.html", "--summary", "{day}.json", "--rejects", "bad/{day}"
    finished = pydoop_jobs("report", *BOTH, *FLAGS, *flags)
    assert finished.rows == [] and f"Day {DAYS[1]}, 2 of 3" in finished.stderr
    for day, views, read in zip(DAYS, VIEWS, (21, 23, 25), strict=True):
        report, summary = told(f"out/dt={day}/report.json"), told(f"{day}.json")
        assert (report["totals"]["views"], report["filters"]["from"]) == (views, day)
        assert (summary["status"], summary["lines"]["read"], len(summary["inputs"])) == ("succeeded", read, 2)
        assert Path(f"{day}.html").read_bytes() == Path(f"out/dt={day}/report.html").read_bytes()
    assert sorted(os.listdir("bad")) == DAYS


def test_python_gets_each_days_result_and_their_sum():
    result = run("report", output=Path("out/{day}"))
    assert {day: each.report["totals"]["views"] for day, each in result.days.items()} == dict(
        zip(DAYS, VIEWS, strict=True)
    )
    assert (result.rows, result.lines.read, result.lines.counted) == (None, 69, sum(VIEWS))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"day": "2027-01-01..2026-12-30"}, "ends before it starts"),
        ({"day": "2027-01-01.."}, "not a range"),
        ({"day": "2027-01-01..soon"}, "'soon' is not a day"),
        ({"day": "9999-12-31"}, "outside the calendar"),
        ({"day": None, "inputs": "logs"}, "give --day"),
        ({"output": "out/{day:%Y%M%d}"}, "cannot read {day:%Y%M%d}"),
        ({"output": "out/{day:yyyyMMdd}"}, "cannot read"),
        ({"output": "out/{day + 1}"}, "cannot read"),
        ({"output": "out/{day:%Y%m}"}, "2026-12-30 and 2026-12-31 would write the same -o"),
        ({"rejects": "bad"}, "the same --rejects"),
        ({"job": "report", "html": "page.html"}, "the same --html"),
        ({"job": "report", "html": "{day}", "summary": "{day+1}"}, "files of their own"),
        ({"summary": "{day:%Y}.json"}, "the same --summary"),
        ({"summary": "{day:%Y}/{day}.json"}, "cannot write the file .*: there is no folder"),
        ({"rejects": "out/{day+1}/bad"}, "folders of their own"),
        ({"output": "out", "summary": "{day}.json"}, "this range has one result"),
        ({"inputs": "logs", "from_day": None, "to_day": None}, "would count the same lines"),
        ({"day": "2026-12-30..2027-01-03"}, "dt=2027-01-03 does not exist. Nor is there a file for .*01-04$"),
        ({"day": "2026-12-30..2027-01-09", "output": "out"}, "2027-01-08 and 2 more$"),
        ({"inputs": "logs/dt={day+2}*/*.log"}, r"dt=2027-01-03\*/\*.log matches no file"),
        ({"inputs": "logs/dt={{day},{day+2}}"}, "dt=2027-01-03 does not exist"),
        ({"min_lines": -1}, "whole number"),
        ({"min_lines": "many"}, "whole number"),
    ],
)
def test_what_is_refused_before_any_day_is_made(options, words):
    with pytest.raises(api.UsageError, match=words):
        run(**{"output": "out/{day}", **options})
    assert os.listdir() == ["logs"]


def test_no_day_replaces_another_days_input():
    for day in (*DAYS, "2027-01-02"):
        Path(f"logs/dt={day}/a.log").rename(f"logs/dt={day}/part-0")
        Path(f"logs/dt={day}/_SUCCESS").touch()
    with pytest.raises(api.UsageError, match="dt=2026-12-31: it holds the input"):
        run(inputs=BOTH[0], output=BOTH[1], overwrite=True)


def test_a_failed_day_stops_the_backfill_which_resumes_as_told():
    Path("logs/dt=2027-01-01/b.log").write_text("oops\n" * 30)
    options = {"output": "out/{day}", "summary": "all.json"}
    with pytest.raises(api.InputError, match=r"^2026-12-31 .*b\.log is unusable") as failure:
        run(**options)
    summary = told("all.json")
    assert [day["status"] for day in summary["days"]] == ["succeeded", "failed", "not run"]
    assert (summary["status"], summary["error"], counts()) == ("failed", str(failure.value), VIEWS[:1])
    assert (summary["lines"]["rejected"], len(summary["inputs"])) == ({"too few fields": 30}, 4)

    Path("logs/dt=2027-01-01/b.log").unlink()
    rest = re.search(r"--day (\S+) resumes", str(failure.value))[1]
    with pytest.raises(api.UsageError, match=f"1 of the 3 days, and --day {rest} makes the rest"):
        run(**options)
    run(**options, day=rest)
    assert (counts(), told("all.json")["status"]) == (VIEWS, "succeeded")


def test_a_later_days_result_is_noticed_first_and_overwrite_replaces_it():
    run(inputs=BOTH[0], day=DAYS[1], output="out/{day}")
    with pytest.raises(
        api.UsageError, match=f"{DAYS[1]} already exists.*{DAYS[0]}..{DAYS[0]} makes the first"
    ):
        run(output="out/{day}")
    assert counts() == [10]
    run(output="out/{day}", overwrite=True)
    assert counts() == VIEWS


def test_stdin_serves_every_day():
    everything = b"".join(path.read_bytes() for path in Path("logs").rglob("*.log"))
    command = [*COMMAND, "pv", "-", *FLAGS, "-o", "out/{day}", "--quiet"]
    done = subprocess.run(command, input=everything, env=local_env(), capture_output=True)
    assert (done.returncode, done.stderr, counts()) == (0, b"", VIEWS)


JOB = """
import os, time
import pydoop.mapreduce.api as api

seen = []

class Mapper(api.Mapper):
    def map(self, context):
        context.emit("lines", 1)

class Reducer(api.Reducer):
    def reduce(self, context):
        seen.extend(context.values)
        context.increment_counter(context.get_counter("job", "keys"), 1)
        context.emit(context.key, len(seen))
        if os.path.exists("out/2026-12-31"):
            open("waiting", "w").close()
            time.sleep(int(os.environ.get("PAUSE", 0)))
"""


def test_a_job_file_starts_each_day_afresh_and_a_signal_tells_how_to_resume():
    Path("job.py").write_text(JOB)
    flags = "--day", RANGE, "-o", "out/{day}", "--summary", "{day}.json", "--quiet"
    process = start("job.py", BOTH[0], *flags, env=local_env(PAUSE="200"))
    wait_for(Path("waiting").exists, process)
    process.send_signal(signal.SIGTERM)
    assert f"--day {DAYS[2]}..{DAYS[2]} resumes): stopped by SIGTERM" in finish(process).error(143)
    assert counts() == [10, 11]
    assert told(f"{DAYS[1]}.json")["hadoop_counters"]["job"] == {"keys": 1}
    assert told(f"{DAYS[2]}.json")["status"] == "failed"


def test_min_lines_counts_data_and_refuses_before_anything_is_replaced():
    options = {"day": DAYS[0], "output": "out/a", "rejects": "bad", "overwrite": True}
    run(**options, min_lines=11)
    Path("logs/dt=2026-12-30/a.log").write_bytes(b"\n" * 20 + line() + b"\noops\n")
    with pytest.raises(api.InputError, match="holds 13 lines of data, fewer than --min-lines 14"):
        run(**options, min_lines=14)
    assert (counts(), os.listdir("bad")) == ([11], ["_SUCCESS"])


@pytest.mark.parametrize("job", ["pv", "etl", "report", "job.py"])
def test_only_the_lines_of_its_own_days_let_a_run_replace_a_result(job):
    Path("job.py").write_text(JOB)
    options = {"day": DAYS[0], "output": "out", "rejects": "bad", "overwrite": True}
    run(job, **options, min_lines=11, where="url=nowhere")
    made = {path: path.stat().st_mtime_ns for folder in ("out", "bad") for path in Path(folder).iterdir()}
    Path("logs/dt=2026-12-30/a.log").write_bytes(b"")
    with pytest.raises(api.InputError, match="holds 1 lines of data within --from 2026-12-30 --to"):
        run(job, **options, min_lines=2)
    Path("logs/dt=2026-12-31/a.log").write_bytes(line(track_time="2026-12-31 09:00:00"))
    with pytest.raises(api.InputError, match=r"no lines of data within .* is left as it is"):
        run(job, **options)
    assert made == {path: path.stat().st_mtime_ns for path in made}


def test_the_whole_summary_has_the_conditions_that_matched_nothing():
    run(output="out/{day}", summary="all.json", where="url=nowhere")
    assert told("all.json")["unmatched"] == ["url=nowhere"]


def test_the_cron_line_of_the_docs_counts_late_lines_and_says_nothing(tmp_path):
    [entry] = re.findall(r"```cron\n(.*)\n```", (ROOT / "docs/days.md").read_text())
    # Cron ends the command at a bare %, and drops the backslash before any other.
    command = re.split(r"(?<!\\)%", entry.split(maxsplit=5)[5])[0].replace("\\%", "%")
    command = command.replace("'/", f"'{tmp_path}/").replace("/opt/pydoop-jobs/run.sh", shlex.join(COMMAND))
    Path("var/log/reports").mkdir(parents=True)
    today = date.today()
    write_logs(today - timedelta(3), 3, on_time=1000)  # today's folder is not there yet
    done = subprocess.run(["sh", "-c", command], env=local_env(), capture_output=True, text=True)
    if date.today() != today:
        pytest.skip("midnight passed")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert told(f"reports/dt={today - timedelta(2)}/report.json")["totals"]["views"] == 1002


@pytest.mark.slow
def test_a_backfill_on_hadoop_has_one_client_and_keeps_its_days_apart(cluster):
    folder = cluster.put(Path("logs"), "logs").removesuffix("/logs")
    inputs, out = [f"{folder}/{name}" for name in BOTH], f"{folder}/out"
    flags = *inputs, *FLAGS, "-o", out + "/{day}"
    assert "dt=2027-01-03 does not" in cluster.run("pv", *flags, "--day", f"{DAYS[0]}..2027-01-02").error()

    clients = Path("clients").absolute()
    with (cluster.own_site_files() / "hadoop-env.sh").open("a") as script:
        script.write(f'\necho "$*" >> {clients}\n')
    finished = cluster.run("report", *flags, "--summary", "{day}.json")
    assert finished.rows == [] and cluster.names(out) == DAYS
    assert len(clients.read_text().splitlines()) == 1
    reports = [json.loads(cluster.read(f"{out}/{day}/report.json")) for day in DAYS]
    assert [report["totals"]["views"] for report in reports] == VIEWS
    summaries = [told(f"{day}.json") for day in DAYS]
    assert [len(summary["application_ids"]) for summary in summaries] == [1, 1, 1]
    assert [summary["lines"]["read"] for summary in summaries] == [21, 23, 25]

    assert cluster.run("pv", *inputs, *FLAGS, "--quiet") == (0, f"count\t{sum(VIEWS)}\n", "")
