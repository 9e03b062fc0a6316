"""Long lines and many groups, in bounded memory."""

import gzip
import resource
import subprocess
import sys
from functools import partial

import pytest
from support.commands import COMMAND, Finished, local_env, pydoop_jobs
from support.logs import line

from pydoop_jobs.reading.splits import SPLIT_SIZE

MIB = 1 << 20
# A small parent, since a child's peak starts from the size of the process that forked it.
_MEASURE = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, file=sys.stderr)
sys.exit(status)"""


def with_peak(*arguments):
    command = [sys.executable, "-c", _MEASURE, *COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=local_env())
    return Finished(done.returncode, done.stdout, done.stderr), int(done.stderr.split()[-1])


@pytest.mark.parametrize("size", [MIB, 15 * MIB])
def test_a_long_value_comes_through_whole(size, tmp_path):
    (tmp_path / "a.log").write_bytes(b"\n".join([line(url="a"), line(url="u" * size), line(url="z")]))
    assert pydoop_jobs("uv", tmp_path, "--by", "url").rows == ["a\t1", "u" * size + "\t1", "z\t1"]


@pytest.mark.parametrize(
    ("job", "start"), [("pv", line() + b"\n"), ("daily", b'2023-08-31,"')], ids=["log", "csv"]
)
@pytest.mark.parametrize("name", ["a", "a.gz"])
def test_an_endless_line_is_refused_in_flat_memory(job, start, name, tmp_path):
    with open(tmp_path / name, "wb") as file:
        if name == "a":
            file.write(start + b"x" * MIB)
            file.truncate(4096 * MIB)  # sparse
        else:
            file.write(gzip.compress(start) + gzip.compress(b"x" * MIB) * 4096)
    finished, peak = with_peak(job, tmp_path)
    assert f"{tmp_path / name}: " in finished.error() and "longer than 16 MiB" in finished.error()
    assert peak < 200 * MIB


@pytest.mark.parametrize("job", ["pv", "daily"])
def test_a_finished_piece_keeps_no_file_open(job, tmp_path):
    (tmp_path / "a.log").write_bytes((line() + b"\n") * 5000)
    few_files = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (64, 64))
    [row] = pydoop_jobs(job, tmp_path, "-D", f"{SPLIT_SIZE}=1000", preexec_fn=few_files).rows
    assert row.endswith("\t5000")


@pytest.mark.parametrize(
    ("first", "rest", "count"),
    [
        (b'2023-01-01,a,"S, M;"\n', b"2023-01-01,a,b\n", 2_000_001),
        (b"2023-01-01,a,b\n", b"," * 12 + b"\n", 1),
    ],
    ids=["a quote that another separator leaves open", "empty rows"],
)
def test_the_head_of_a_csv_file_grows_only_for_long_rows(first, rest, count, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"date,page,note\n" + first + rest * 2_000_000)
    finished, peak = with_peak("daily", tmp_path, "--memory", "64M")
    assert finished.rows == [f"2023-01-01\t{count}"] and peak < 64e6


VISITORS = 1_500_000


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Two views of each visitor, far apart and a minute apart in time, in an own layout to spare the disk."""
    folder = tmp_path_factory.mktemp("crowd")
    (folder / "_layout.toml").write_text(
        'separator = "|"\ncolumns = ["visitor", "time", "site"]\nvisit = "visitor"\n'
    )
    for minute in (0, 1):
        tail = f"|2013-07-21 09:0{minute}|s\n"
        (folder / f"{minute}.log").write_text(tail.join(map(str, range(VISITORS))) + tail)
    yield [folder, "--layout", folder / "_layout.toml"]
    for file in folder.iterdir():
        file.unlink()


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        (["uv", "--by", "site"], [f"s\t{VISITORS}"]),
        (["visits"], [f"2013-07-21\t{VISITORS}\t{2 * VISITORS}\t0\t{60 * VISITORS}"]),
        (["uv", "--by", "visitor", "--top", "3"], ["0\t1", "1\t1", "10\t1"]),
        (["pv", "--by", "visitor"], None),
    ],
    ids=["visitors", "visits", "top", "groups"],
)
def test_spilling_stays_exact(crowd, question, rows):
    finished, peak = with_peak(*question, *crowd, "--memory", "64M")
    is_right = finished.rows == (rows or [f"{key}\t2" for key in sorted(map(str, range(VISITORS)))])
    assert is_right, finished.rows[:5]
    assert peak < 64e6


def test_many_measures_of_short_rows_stay_in_the_memory(tmp_path):
    (tmp_path / "a.csv").write_text("k,u\n" + "".join(f"k{number},u\n" for number in range(120_000)))
    (tmp_path / "job.py").write_text(
        "from pydoop_jobs import Job, count, distinct\n"
        "measures = [each for n in range(16) for each in (count(f'c{n}'), distinct('u', f'u{n}'))]\n"
        "job = Job('many', by=['k'], measure=measures, layout='csv', top=1)"
    )
    finished, peak = with_peak(tmp_path / "job.py", tmp_path / "a.csv", "--memory", "100M")
    assert finished.rows == ["k0" + "\t1" * 32] and peak < 100e6


def test_a_sum_past_20_digits_fails_in_a_line(tmp_path):
    (tmp_path / "a.csv").write_text("age,Approved_Conversion\n" + f"30-34,{'9' * 18}\n" * 101)
    assert "20 digits" in pydoop_jobs("ad-age", tmp_path, "--measure", "purchases").error(1)
