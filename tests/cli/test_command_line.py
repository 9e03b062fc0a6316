"""Help, inputs, options, the config file and the accounting of lines."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from datetime import date, timedelta
from itertools import permutations

import pytest
from support.commands import COMMAND, ROOT, finish, local_env, part_rows, pydoop_jobs
from support.logs import line
from support.reference import answer

import pydoop_jobs as api
from pydoop_jobs.cli.arguments import Parser
from pydoop_jobs.model.catalog import JOBS

GOOD = line() + b"\n"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """`files({path: bytes})` writes under the working folder, which is the test's own."""
    monkeypatch.chdir(tmp_path)

    def write(contents):
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)

    return write


def test_help_lists_the_jobs_and_each_has_an_example_that_parses():
    overview = pydoop_jobs("--help").rows
    for job in JOBS.values():
        assert any(row.split()[:1] == [job.name] and job.summary in row for row in overview)
        parser = Parser(job.name, "", "")
        parser.add_result_options()
        parser.add_scan_options()
        name, *arguments = shlex.split(job.example)
        assert name == job.name and parser.inputs_and_options(arguments)[0]
    assert f"  ./run.sh {JOBS['uv'].example}" in pydoop_jobs("uv", "--help").rows


@pytest.mark.parametrize("job", JOBS)
def test_with_no_input_a_job_takes_the_sample_and_says_so(job):
    finished = pydoop_jobs(job)
    assert finished.stderr.startswith("Engine: local") and "built-in sample" in finished.stderr
    assert finished.rows
    if job != "ad-age":
        assert finished.rows == answer(job, (ROOT / "pydoop_jobs/sample.log").read_bytes()).rows


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("uvv", "no job or command 'uvv'"),
        ("uv --by cty", "Did you mean city? Valid names: id, url"),
        ("uv --by day,day", "twice"),
        ("uv --by ''", "has no ''"),
        ("uv --where platform", "DIM=VALUE"),
        ("uv --where fee>much", "compares numbers"),
        ("uv --from 2013-02-30", "not a day"),
        ("uv --from 2013-07-22 --to 2013-07-21", "is after"),
        ("uv --top 0", "1 or more"),
        ("etl --top 1", "do not apply"),
        ("uv --measure single", "has only one"),
        ("etl --format parquet", "needs -o"),
        ("uv --memory 1M", "64M or more"),
        ("uv -D queue", "KEY=VALUE"),
        ("uv --engine hadoop", "no hadoop command"),
        ("uv --ip-db absent.xdb", "absent.xdb"),
        ("uv absent.log", "absent.log does not exist"),
        ("uv a.log *.gz", "matches no file"),
        ("uv a.log unfinished", "holds no file to read (1 hidden or unfinished"),
        ("uv /dev/null", "not a file"),
        ("uv ''", "is a variable unset?"),
        ("uv logs/{day}", "give --day"),
        ("uv a.log --day 2013-07-21", "--from and --to"),
        ("uv a.log --sample", "not both"),
        ("uv {a,b}.log", "/b.log does not exist"),
        ("uv {.,gone}/*.log", "/gone/*.log matches no file"),
        ("uv {./a.log,gone/a.log}", "/gone/a.log does not exist"),
        ("uv {./*.log,gone/*.log}", "/gone/*.log matches no file"),
        ("uv {.,unfinished}/a.log", "/unfinished/a.log does not exist"),
        ("uv {a.log,unfinished}", "/unfinished holds no file to read"),
        ("uv {a.log,{b,c}.log}", "/b.log does not exist"),
        ("uv */{c,d}.log", "/*/c.log matches no file"),
        pytest.param("uv " + "{a,b}" * 40, "over 100,000 alternatives", id="endless braces"),
        ("uv --summary absent/s.json", "cannot write"),
        ("uv a.log --summary a.log", "one of the input files"),
        ("report a.log -o out --html a.log", "one of the input files"),
        ("uv a.log -o a.log/out", "cannot write"),
        ("uv a.log -o out --rejects out/rejects", "folders of their own"),
    ],
)
def test_wrong_usage_is_one_line_and_changes_nothing(command, words, files, tmp_path):
    files({"a.log": GOOD, "unfinished/a.tmp": GOOD})
    message = pydoop_jobs(*shlex.split(command)).error()
    assert words in message and message.count("\n") == 1
    assert sorted(os.listdir()) == ["a.log", "unfinished"] and (tmp_path / "a.log").read_bytes() == GOOD


@pytest.mark.parametrize(
    ("inputs", "views"),
    [
        ("logs", 7),
        ("logs logs/a.log ./logs/../logs/a.log link", 7),
        ("logs/*.log", 3),
        ("logs/*/*.log", 4),
        ("logs/{a,b}.log logs/[^b].log", 3),
        ("logs/*.{log,gz}", 3),
        ("logs/{c,_old}/*.{log,gz}", 12),
        ("logs/_old/*", 8),
        ("logs/a.log logs/_old", 1),
        ("logs/_old", 8),
        ("file://$PWD/logs/b.log", 2),
    ],
)
def test_which_files_are_read(inputs, views, files):
    files({"logs/a.log": GOOD, "logs/b.log": GOOD * 2, "logs/c/d.log": GOOD * 4, "logs/_old/e.log": GOOD * 8})
    os.symlink("logs/c", "link")
    os.symlink("..", "logs/c/up")
    assert pydoop_jobs("pv", *inputs.replace("$PWD", os.getcwd()).split()).rows == [f"count\t{views}"]


def test_folders_that_all_link_to_each_other_are_listed_once(files):
    files({f"logs/{number}/a.log": GOOD for number in range(60)})
    for source, target in permutations(range(60), 2):
        os.symlink(f"../{target}", f"logs/{source}/to-{target}")
    os.symlink(".itself", "logs/0/.itself")
    assert pydoop_jobs("pv", "logs", timeout=60).rows == pydoop_jobs("pv", "logs/0").rows == ["count\t60"]
    assert pydoop_jobs("pv", "logs" + "/*" * 8 + ".log", "logs/0/.itself", timeout=60).rows == ["count\t60"]


@pytest.mark.parametrize("target", ["2027", "/no/such/disk"])
@pytest.mark.parametrize("pattern", ["years", "years/*", "years/*/*.log"])
def test_a_wanted_link_that_leads_nowhere_is_not_passed_over(pattern, target, files):
    files({"years/2026/a.log": GOOD})
    os.symlink(target, "years/2027")
    assert "years/2027 is a broken link" in pydoop_jobs("pv", pattern).error()


def test_python_gets_the_sample_only_by_asking(monkeypatch):
    monkeypatch.setenv("PYDOOP_JOBS_CONFIG", os.devnull)
    with pytest.raises(api.UsageError, match="no INPUT"):
        api.run("pv", None, engine="local")
    [(views,)] = api.run("pv", sample=True, engine="local").rows
    assert pydoop_jobs("pv").rows == [f"count\t{views}"]


@pytest.mark.parametrize("command", ["pv", "etl", "lookup 8.8.8.8", "--help", "pv --help"])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_stdout_that_cannot_be_written_is_a_failure(command, redirection):
    script = f"{shlex.join(COMMAND)} {command} {redirection}"
    env = local_env(PYTHONUNBUFFERED="")
    done = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "Exception" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("pydoop-jobs: cannot write the result: ")


def test_messages_do_not_join_the_result_when_stderr_is_closed():
    assert pydoop_jobs("pv", preexec_fn=lambda: os.close(2)).rows == pydoop_jobs("pv").rows


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_messages_and_prints_that_cannot_be_written_fail_nothing(redirection, files):
    job = b"""from pydoop.mapreduce import api
class Mapper(api.Mapper):
    def map(self, context):
        print("seen", flush=True)
        context.emit(context.value, 1)
"""
    files({"job.py": job, "a.txt": b"a\n"})
    for arguments, expected in {"job.py a.txt": (0, "a\t1\n"), "pv absent": (2, "")}.items():
        script = f"{shlex.quote(str(ROOT / 'run.sh'))} {arguments} {redirection}"
        done = subprocess.run(["bash", "-c", script], env=local_env(), capture_output=True, text=True)
        assert (done.returncode, done.stdout) == expected


def test_ctrl_c_at_any_moment_of_the_start_is_one_line(files):
    """The job never ends by itself, so a lost signal shows too."""
    files({"job.py": b"import time\ntime.sleep(1000)"})
    subprocess.run([ROOT / "run.sh", "--version"], check=True)
    for milliseconds in range(0, 200, 4):
        process = subprocess.Popen(
            [ROOT / "run.sh", "job.py"],
            env=local_env(),
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while not os.readlink(f"/proc/{process.pid}/exe").rpartition("/")[2].startswith("python"):
            time.sleep(0.0005)
        time.sleep(milliseconds / 1000)
        os.killpg(process.pid, signal.SIGINT)
        assert finish(process, 60) == (130, "", "pydoop-jobs: stopped by SIGINT\n"), milliseconds


_STOPPED_IN_A_FINALISER = """
import signal, sys, time
from pydoop_jobs.cli import main as cli

class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def stall(frame, event, _):
    if event == "return" and frame.f_code is sys.unraisablehook.__code__:
        sys.setprofile(None)
        time.sleep(0.2)

def dispatch(_):
    sys.setprofile(stall)
    Doomed()
    time.sleep(1000)

signal.signal(signal.SIGINT, signal.SIG_DFL)
cli._dispatch = dispatch
sys.exit(cli.main())
"""


def test_ctrl_c_in_a_finaliser_is_one_line_also_on_a_machine_that_stalls():
    done = subprocess.run([sys.executable, "-c", _STOPPED_IN_A_FINALISER], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (130, b"pydoop-jobs: stopped by SIGINT\n")


def test_a_comma_in_a_condition(files):
    files({"a.log": b"\n".join(line(keyword=word) for word in ("a,b", "a", "b"))})
    assert pydoop_jobs("pv", "a.log", "--where", r"keyword=a\,b").rows == ["count\t1"]


def test_day_and_summary(files, tmp_path):
    files({"logs/2013-07-21/a.log": GOOD * 3 + b"oops\n\n" + line(url=""), "logs/2013-07-21/_SUCCESS": b""})
    flags = "-o", "out/{day}", "--summary", "{day}.json", "--day", "2013/7/21"
    assert "skipped 1 hidden" in pydoop_jobs("uv", "logs/{day}", *flags).stderr
    assert part_rows("out/2013-07-21") == ["1\t1"]
    told = json.loads((tmp_path / "2013-07-21.json").read_text())
    log = tmp_path / "logs/2013-07-21/a.log"
    assert (told["status"], told["engine"], told["output"]) == (
        "succeeded",
        "local",
        f"{tmp_path}/out/2013-07-21",
    )
    assert told["inputs"] == [{"path": str(log), "bytes": log.stat().st_size}]
    assert told["lines"] == answer("uv", log.read_bytes()).lines
    assert told["first_rejected"] == [
        {"file": str(log), "offset": 3 * len(GOOD), "reason": "too few fields", "start": "'oops'"}
    ]


def test_yesterday(files):
    today = date.today()
    files({f"{today - timedelta(days)}.log": GOOD * days for days in (0, 1, 2)})
    assert pydoop_jobs("pv", "{day}.log", "--day", "yesterday").rows == ["count\t1"] or date.today() != today


@pytest.mark.parametrize("arguments", [["absent.log"], ["--engine", "hadoop"]])
def test_a_failure_replaces_the_last_summary(arguments, files, tmp_path):
    files({"s.json": b'{"status": "succeeded"}'})
    message = pydoop_jobs("uv", *arguments, "--summary", "s.json").error()
    told = json.loads((tmp_path / "s.json").read_text())
    assert (told["status"], told["error"]) == ("failed", message.strip())


def test_the_config_file_gives_defaults_and_flags_win(files, tmp_path):
    config = b'input = "logs"\nqueue = "night"\n[settings]\na.b = true\n"c.d" = 1\n'
    files({"pydoop-jobs.toml": config, "logs/a.log": GOOD * 2, "b.log": GOOD})
    env = local_env(PYDOOP_JOBS_CONFIG="")
    assert pydoop_jobs("pv", "-Dc.d=${x}", "--summary", "s.json", env=env).rows == ["count\t2"]
    settings = json.loads((tmp_path / "s.json").read_text())["settings"]
    assert settings == {"a.b": "true", "c.d": "${x}", "mapreduce.job.queuename": "night"}
    assert pydoop_jobs("pv", "b.log", env=env).rows == ["count\t1"]
    files({"pydoop-jobs.toml": b'inputs = "logs"'})
    assert "unknown key 'inputs'" in pydoop_jobs("pv", env=env).error()


@pytest.mark.parametrize(
    ("good", "bad", "allowed", "is_usable"),
    [
        (1, 1, None, True),
        (1, 2, None, False),
        (100, 100, None, True),
        (1919, 101, None, True),
        (1918, 101, None, False),
        (1918, 101, "6%", True),
        (100, 1, "0", False),
        (1, 2, "70", True),
        (1, 3, "70", False),
        (0, 1, "100", True),
    ],
)
def test_how_many_rejections_are_too_many(good, bad, allowed, is_usable, files):
    files({"a.log": GOOD * good + b"oops\n" * bad})
    finished = pydoop_jobs("pv", "a.log", *(["--max-rejected", allowed] if allowed else []))
    assert f"{good:,} counted + 0 filtered out + {bad} rejected" in finished.stderr
    assert finished.rows == [f"count\t{good}"] if is_usable else "a.log" in finished.error()


def test_rejects_keeps_every_line_as_it_was_even_of_unusable_input(files, tmp_path):
    bad_time = line(track_time="soon")
    files({"a.log": GOOD + b"\xff\t\x1b\r\n" * 500 + bad_time})
    finished = pydoop_jobs("vv", "a.log", "--rejects", "rejects", "-o", "out")
    assert "501 of 502" in finished.error() and not os.path.exists("out")
    assert finished.stderr.count("  rejected: ") == 3 and "\x1b" not in finished.stderr
    kept = b"".join(file.read_bytes() for file in (tmp_path / "rejects").glob("rejects-*")).splitlines()
    name, offsets = bytes(tmp_path / "a.log"), range(len(GOOD), len(GOOD) + 2501, 5)
    assert kept[:-1] == [b"%s\t%d\ttoo few fields\t\xff\t\x1b" % (name, offset) for offset in offsets[:-1]]
    assert kept[-1] == b"%s\t%d\timpossible time: track_time is 'soon'\t%s" % (name, offsets[-1], bad_time)


def test_a_file_name_that_is_not_utf_8(files):
    files({os.fsdecode("logs/日志.log".encode("gbk")): GOOD * 2 + b"oops"})
    for job in ("pv", "report"):
        finished = pydoop_jobs(job, "logs", "-o", job, "--rejects", f"{job}.bad", "--summary", "s.json")
        assert finished.rows == [] and "2 counted" in finished.stderr
