"""The rivals on web servers' logs, against plain Python."""

import gzip
import json
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from fastparse.ranges import RangeTable
from pydoop_jobs.ip_table import range_table_path
from pydoop_jobs.tools.bench.cases import Case
from pydoop_jobs.tools.bench.logs import find_log
from pydoop_jobs.tools.bench.process import Stopwatch, program
from pydoop_jobs.tools.bench.rivals.workload import STATIC_ENDINGS, WEB_LAYOUTS
from pydoop_jobs.tools.bench.workloads import workload
from pydoop_jobs.tools.generate import generate

CLICKHOUSE = pytest.param(
    "chdb", marks=pytest.mark.skipif(not find_spec("chdb"), reason="`./run.sh bench` installs ClickHouse")
)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """A folder for each layout, with the same requests in a plain file and in a compressed one."""
    folder = tmp_path_factory.mktemp("web")
    for layout in WEB_LAYOUTS:
        generate(folder / f"{layout}.log", lines=4000, layout=layout, days=2)
        lines = (folder / f"{layout}.log").read_bytes().splitlines(keepends=True)
        (folder / layout).mkdir()
        (folder / layout / "it's [1].log").write_bytes(b"".join(lines[:3000]))
        (folder / layout / "rest.log.gz").write_bytes(gzip.compress(b"".join(lines[3000:])))
    return folder


def expected(logs, job, by):
    table, views = RangeTable(range_table_path()), []
    for one in map(json.loads, (logs / "json.log").read_text().splitlines()):
        ending = Path(unquote(urlsplit(one["request_uri"]).path)).suffix[1:].lower()
        if one["request_method"] and ending not in STATIC_ENDINGS.split():
            _, province, city, *_ = table.lookup(one["remote_addr"])
            keys = {"day": one["time_iso8601"][:10], "province": province, "city": city, "none": "count"}
            views.append((keys[by], one["remote_addr"], one["http_user_agent"]))
    counts = Counter(key for key, *_ in (set(views) if job == "uv" else views))
    return sorted(f"{key}\t{count}" for key, count in counts.items())


@pytest.mark.parametrize("library", ["polars", "duckdb", CLICKHOUSE])
@pytest.mark.parametrize("layout", WEB_LAYOUTS)
def test_rivals_count_pages_and_their_visitors(logs, tmp_path, layout, library):
    log = find_log([str(logs / layout)])
    cases = {Case("uv"): "city", Case("uv", "day"): "day", Case("pv"): "none", Case("province"): "province"}
    for case, by in cases.items():
        (tmp_path / "work").write_text(json.dumps(workload(case, log, str(tmp_path))))
        Stopwatch(tmp_path).run(library, program(f"{library}_jobs", tmp_path / "work"))
        assert sorted((tmp_path / "part-00000").read_text().splitlines()) == expected(logs, case.job, by)
