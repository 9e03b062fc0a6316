"""The modules and data files that go with a job file."""

import os
from contextlib import ExitStack

import pytest
from support.commands import local_env, pydoop_jobs

from pydoop_jobs import run
from pydoop_jobs.mapreduce.own_files import files_to_ship, read_script

JOB = """
import importlib
from pathlib import Path
from pydoop.mapreduce import api
from helpers import Reducer, beside_the_helper
computed = importlib.import_module("com" + "puted")

class Mapper(api.Mapper):
    def map(self, context):
        import far, shop.names
        from plain import late
        context.emit("imported", computed.WORD + far.WORD + shop.names.WORD + late.WORD)
        context.emit("bare", open("渠道 1.txt").read() + open("tables/deep/b.txt").read())
        context.emit("beside", (Path(__file__).resolve().parent / "渠道 1.txt").read_text())
        context.emit("helper", beside_the_helper("tables/deep/b.txt"))
"""
HELPERS = """
import os
from pydoop.mapreduce import api

def beside_the_helper(name):
    return open(os.path.join(os.path.dirname(__file__), name)).read()

class Reducer(api.Reducer):
    def reduce(self, context):
        context.emit(context.key, max(context.values))
"""
FILES = {
    "jobs/job.py": JOB,
    "jobs/helpers.py": HELPERS,
    "jobs/computed.py": "WORD = 'c'",
    "jobs/shop/__init__.py": "",
    "jobs/shop/names.py": "import pkgutil\nWORD = pkgutil.get_data('shop', 'word.txt').decode()",
    "jobs/shop/word.txt": "s",
    "jobs/plain/late.py": "from second_hand import WORD",
    "jobs/second_hand.py": "from tables import WORD",
    "jobs/tables.py": "WORD = 'l'",  # named as a folder of data is
    "jobs/tempfile.py": "raise SystemExit('this is not the standard library')",
    "jobs/unshipped.txt": "u",
    "else/far.py": "WORD = 'f'",
    "else/渠道 1.txt": "A",
    "else/tables/deep/b.txt": "B",
    "a.log": "one line\n",
    "else/a.log": "",
    "else/statistics.py": "",
}
GIVEN = "else/far.py", "else/渠道 1.txt", "else/tables/"
ROWS = ["bare\tAB", "beside\tA", "helper\tB", "imported\tcfsl"]
READS_BESIDE = """
from pydoop.mapreduce import api
import helpers
class Mapper(api.Mapper):
    def map(self, context):
        context.emit(helpers.beside_the_helper("unshipped.txt"), 1)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


def test_a_local_job_finds_them_and_leaves_nothing(tmp_path):
    (tmp_path / "tmp").mkdir()
    flags = "--files", ",".join(GIVEN[:2]), "--files", GIVEN[2], "-o", "out"
    assert pydoop_jobs("jobs/job.py", "a.log", *flags, env=local_env(TMPDIR=str(tmp_path / "tmp"))).rows == []
    assert (tmp_path / "out/part-r-00000").read_text().splitlines() == ROWS
    assert not any((tmp_path / "tmp").iterdir()) and (tmp_path / "else/tables/deep/b.txt").exists()


def test_from_python():
    rows = run("jobs/job.py", "a.log", files=GIVEN, engine="local").rows
    assert list(map("\t".join, rows)) == ROWS


@pytest.mark.parametrize("in_the_master", ["true", pytest.param("false", marks=pytest.mark.slow)])
def test_on_hadoop(cluster, in_the_master):
    flags = "--files", ",".join(GIVEN), f"-Dmapreduce.job.ubertask.enable={in_the_master}"
    assert cluster.run("jobs/job.py", cluster.put(b"one line\n"), *flags).rows == ROWS
    copies = [folder for folder, _, names in os.walk(cluster.sandbox.folder) if "second_hand.py" in names]
    assert copies and all("/usercache/" in folder for folder in copies)  # not in the cache that all share


def test_a_local_job_needs_no_option_for_what_is_beside_it(tmp_path):
    (tmp_path / "jobs/job.py").write_text(READS_BESIDE)
    assert pydoop_jobs("jobs/job.py", "a.log").rows == ["u\t1"]


def test_a_link_to_a_job_finds_the_modules_beside_the_real_file(tmp_path):
    (tmp_path / "jobs/job.py").write_text(READS_BESIDE)
    (tmp_path / "link.py").symlink_to("jobs/job.py")
    assert pydoop_jobs("link.py", "a.log").rows == ["u\t1"]


def test_a_package_ships_nothing_hidden_or_outside_it_unless_it_is_given(tmp_path):
    (tmp_path / "jobs/shop/.venv").mkdir()
    for name in "shop/.env", "shop/.venv/a.py", "__main__.py":
        (tmp_path / "jobs" / name).touch()
    for name, target in {"out": "../../else", "secret": ".env", "same": "word.txt"}.items():
        (tmp_path / "jobs/shop" / name).symlink_to(target)
    with ExitStack() as stack:
        unasked = files_to_ship(read_script("jobs/job.py", {}, stack))
        given = files_to_ship(read_script("jobs/job.py", {"files": ["jobs/shop"]}, stack))
    inside = {name.removeprefix("shop/") for name in unasked if name.startswith("shop/")}
    assert inside == {"__init__.py", "names.py", "word.txt", "same"} and "__main__.py" not in unasked
    assert {"shop/.env", "shop/out/far.py"} <= set(given)


@pytest.mark.slow
def test_on_hadoop_a_file_that_was_not_given_names_the_option(cluster, tmp_path):
    (tmp_path / "jobs/job.py").write_text(READS_BESIDE)
    message = cluster.run("jobs/job.py", cluster.put(b"a\n"), "-Dmapreduce.map.maxattempts=1").error(1)
    assert "unshipped.txt" in message and "--files" in message


@pytest.mark.parametrize(
    ("given", "status", "told"),
    [
        ("absent.csv", 2, "absent.csv is no local file"),
        ("a.log,", 2, "needs the name of a file"),
        ("a.log,else/a.log", 2, "would both be named a.log"),
        ("else/statistics.py", 2, "import statistics finds another module"),
        ("else/far.py", 1, "is given with --files"),
        ("a.log", 1, "module of your own with --files"),
    ],
)
def test_what_is_lacking_is_named(given, status, told):
    assert told in pydoop_jobs("jobs/job.py", "a.log", "--files", given).error(status)
