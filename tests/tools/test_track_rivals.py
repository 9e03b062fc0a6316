"""The rivals' conditions, dimensions and measures on the track log, against our answers."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from pydoop_jobs import run
from pydoop_jobs.tools.bench.cases import Case
from pydoop_jobs.tools.bench.logs import find_log
from pydoop_jobs.tools.bench.workloads import Unasked, translate, workload
from pydoop_jobs.tools.generate import generate

CLICKHOUSE = pytest.param(
    "chdb", marks=pytest.mark.skipif(not find_spec("chdb"), reason="`./run.sh bench` installs ClickHouse")
)
CASES = [
    Case("table", "week,param:utm_source", "pv,uv,ip,sum(fee)", ("ip!=116.228.8.0/22",)),
    Case("table", "edm_activity", "avg(fee),sum(fee),min(fee),max(fee),vv,distinct(referer_host)"),
    Case("table", "none", "pv,sum(fee),avg(fee)", ("url=nothing",)),
    Case("table", "host,end_user_id", None, ("fee>=9.5", "fee<100")),
    Case("pv", where=("url=*/item/*",)),
    Case("pv", where=("url=*_1*",)),
    Case("pv", "path", where=("url=http://m.*,*%E7*/,*.html,-",)),
    Case("uv", where=(r"url~/(item|product)/\d+\.html",)),
    Case("ip", where=("referer!~(?i)MAIL|shop", "user_agent!=*bot*")),
    Case("vv", "city", where=("province=广东,上海", "ip=116.228.8.0/22,112.0.0.0/5")),
    Case("province", where=("end_user_id=-", "day=20130722")),
    Case("pages", where=("platform!=Win32,-",)),
]
# By `edm_activity`. Their means lie halfway between two results, or just beside that.
FEES = {
    "down": ("0.000001", "0.000004"),
    "up": ("0.000003", "0"),
    "minus": ("-0.000003", "0"),
    "round": ("100",),
}
FEES |= {"third": ("1", "1", "0"), "none": ("",), "zero": ("0.00",)}
EACH_IN_TURN = """import sys
from pydoop_jobs.tools.bench.rivals.{}_jobs import perform, run
for sys.argv[1] in sys.argv[1:]: perform(run)"""


def rows_in(folder):
    return sorted(line for part in Path(folder).glob("part-*") for line in part.read_text().splitlines())


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("track") / "track.log"
    generate(path, lines=6000, days=2)
    fields = path.read_text().partition("\n")[0].split("\x01")
    with open(path, "a") as file:
        for name, fees in FEES.items():
            file.writelines("\x01".join([*fields[:25], fee, name, *fields[27:]]) + "\n" for fee in fees)
    return path


@pytest.fixture(scope="module")
def answers(log):
    for number, case in enumerate(CASES):
        run(case.job, log, output=log.with_name(str(number)), engine="local", **case.options())
    return [rows_in(log.with_name(str(number))) for number in range(len(CASES))]


@pytest.mark.parametrize("library", ["polars", "duckdb", CLICKHOUSE])
def test_rivals_give_our_answers(log, answers, tmp_path, library):
    files = [tmp_path / f"{number}.json" for number in range(len(CASES))]
    for case, file in zip(CASES, files, strict=True):
        file.write_text(json.dumps(workload(case, find_log([str(log)]), str(file.with_suffix("")))))
    subprocess.run([sys.executable, "-c", EACH_IN_TURN.format(library), *files], check=True)
    for case, file, ours in zip(CASES, files, answers, strict=True):
        assert rows_in(file.with_suffix("")) == ours != [], case


@pytest.mark.parametrize(
    ("case", "name"),
    [
        (Case("table", measure="distinct(browser)"), "browser"),
        (Case("pv", "param:a.b"), "param:a.b"),
        *((Case("pv", where=(text,)), text) for text in ("ip=240e::/20", "week=2013-W29", "path=*牛奶*")),
    ],
)
def test_what_they_lack_is_named(case, name):
    with pytest.raises(Unasked) as raised:
        translate(case, None)
    assert str(raised.value) == name
