import json
import re
import resource
from collections import Counter
from datetime import datetime
from importlib.resources import files
from ipaddress import ip_address, ip_network
from itertools import pairwise
from urllib.parse import parse_qs, urlsplit

import pytest

from fastparse.ranges import RangeTable
from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.ip_table import range_table_path
from pydoop_jobs.tools.generate import command, generate

URL, REFERER, GUID, SESSION, IP, TIME, CITY, PLATFORM, SEARCH_WORD = 1, 2, 5, 10, 13, 17, 24, 30, 31
VIEW_NUMBER, FEE, AGENT = 20, 25, 29
ROBOT = re.compile("(?i)bot|spider|curl|python")


def rows_of(path, separator="\x01"):
    return [line.split(separator) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    path = tmp_path_factory.mktemp("generated") / "log"
    generate(path, lines=60_000, seed=3)
    assert 540 < path.stat().st_size / 60_000 < 600
    return rows_of(path)


def share(rows, condition):
    return sum(map(condition, rows)) / len(rows)


def test_lines_are_well_formed(rows):
    assert len(rows) == 60_000
    assert {(len(row), len(row[GUID]), len(row[SESSION])) for row in rows} == {(52, 36, 32)}


def test_visitors_are_skewed_and_their_visits_overlap(rows):
    views = Counter(row[GUID] for row in rows)
    assert 2.35 < len(rows) / len(views) < 2.65
    assert max(views.values()) > 100
    assert 1 < len({row[SESSION] for row in rows}) / len(views) < 1.15
    assert sum(a[SESSION] == b[SESSION] for a, b in pairwise(rows)) < len(rows) / 5
    assert 1 < len({(row[GUID], row[CITY]) for row in rows}) / len(views) < 1.02


def test_places_follow_the_published_shares(rows):
    table = RangeTable(range_table_path())
    provinces = Counter(table.lookup(ip)[1] for ip in {row[IP] for row in rows})
    published = {"上海市": 24, "广东省": 17, "北京市": 14, "江苏省": 8, "浙江省": 7, "-": 0.3}
    found = {name: 100 * provinces[name] / provinces.total() for name in published}
    assert found == pytest.approx(published, rel=0.08, abs=0.15)
    cities = Counter(int(row[CITY]) for row in rows)
    assert 300 < len(cities) < 400
    assert cities.most_common(1)[0][0] == -10


def test_time_runs_forward_through_a_day_with_a_rhythm(rows):
    times = [row[TIME] for row in rows]
    assert times == sorted(times)
    assert (
        "2013-07-21 00:00:00" <= times[0] < "2013-07-21 00:05" < "2013-07-21 23:55" < times[-1] < "2013-07-22"
    )
    hours = Counter(time[11:13] for time in times)
    assert hours["21"] > 10 * hours["04"] > 0


def test_pages_and_their_sources(rows):
    assert 0.0003 < share(rows, lambda row: not row[URL]) < 0.0012
    assert 0.002 < share(rows, lambda row: "topicId=" in row[URL]) < 0.004
    urls = Counter(row[URL] for row in rows)
    assert len(urls) > len(rows) / 3
    assert urls.most_common(1)[0][1] > len(rows) / 20
    hosts = {row[field].split("/")[2] for row in rows for field in (URL, REFERER) if row[field]}
    assert len(hosts) > 10
    assert all(re.search(r"\.example\.(com|net|org)(:\d+)?$", host) for host in hosts)
    assert {"Win32", "iPad"} < {row[PLATFORM] for row in rows}
    assert "牛奶" in {row[SEARCH_WORD] for row in rows}


def test_there_are_fees_campaigns_staff_and_robots_to_find(rows):
    assert 0.02 < share(rows, lambda row: bool(row[FEE])) < 0.04
    assert all(re.fullmatch(r"(\d+\.\d\d)?", row[FEE]) for row in rows)
    tagged = [row for row in rows if "utm_source" in row[URL]]
    assert 0.04 < len(tagged) / len(rows) < 0.06
    assert {row[VIEW_NUMBER] for row in tagged} == {"1"}
    sources = {parse_qs(urlsplit(row[URL]).query)["utm_source"][0] for row in tagged}
    assert {"baidu", "微信", "price watch"} < sources
    office = ip_network("116.228.8.0/22")
    staff = [row for row in rows if ip_address(row[IP]) in office]
    assert 0.002 < len(staff) / len(rows) < 0.01
    assert {row[CITY] for row in staff} == {"-10"}
    assert 0.02 < share(rows, lambda row: bool(ROBOT.search(row[AGENT]))) < 0.04


@pytest.mark.parametrize("count", [1, 300, 3000])
def test_a_number_of_agents_is_met(tmp_path, count):
    command.main(["6M", str(tmp_path / "log"), "--agents", str(count)])
    rows = rows_of(tmp_path / "log")
    agents = Counter(row[AGENT] for row in rows)
    assert len(agents) == count
    assert len({(row[GUID], row[AGENT]) for row in rows}) == len({row[GUID] for row in rows})
    assert sum(bool(ROBOT.search(agent)) for agent in agents) == count // 10
    assert agents.most_common(1)[0][1] > len(rows) / 100


@pytest.mark.parametrize("size", [0, 1, 5_000, 1_000_000])
def test_a_size_is_passed_by_less_than_a_line(tmp_path, size):
    written = generate(tmp_path / "log", size=size)
    lines = (tmp_path / "log").read_bytes().splitlines(keepends=True)
    assert written == (len(lines), sum(map(len, lines)))
    assert size <= written.size
    assert not lines or (written.size - len(lines[-1]) < size and lines[-1].endswith(b"\n"))


def test_the_seed_decides_the_content(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", -1)):
        generate(tmp_path / name, lines=300, seed=seed, broken=10)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


def test_the_tab_layout_over_several_days(tmp_path):
    command.main(["--lines", "500", str(tmp_path / "log"), "--layout", "track2015", "--days", "3"])
    rows = rows_of(tmp_path / "log", "\t")
    assert {len(row) for row in rows} == {84, 85}
    assert {row[TIME][:10] for row in rows} == {"2013-07-21", "2013-07-22", "2013-07-23"}


def test_broken_lines_replace_whole_ones(tmp_path):
    generate(tmp_path / "whole", lines=4000)
    generate(tmp_path / "broken", lines=4000, broken=10)
    whole, broken = ((tmp_path / name).read_bytes().split(b"\n") for name in ("whole", "broken"))
    changed = [after for before, after in zip(whole, broken, strict=True) if before != after]
    assert 330 < len(changed) < 470
    assert b"" in changed
    assert any(0 < line.count(b"\x01") < 35 for line in changed)
    assert any("牛奶".encode("gbk") in line for line in changed)


@pytest.mark.parametrize(
    ("text", "size"),
    [("123", 123), ("100k", 10**5), ("500MB", 5 * 10**8), ("2.3G", 23 * 10**8), ("1KiB", 1024)],
)
def test_sizes(text, size):
    assert command.parse_size(text) == size


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["1k", "--lines", "5"],
        ["--lines=-1"],
        ["1k", "--days", "0"],
        ["1k", "--broken", "nan"],
        ["1M", "--agents", "0"],
        ["1M", "--agents", "1000"],
        ["1k", "--layout", "json", "--broken", "1"],
    ],
)
def test_wrong_usage_writes_nothing(tmp_path, arguments):
    with pytest.raises(UsageError):
        command.main([*arguments, str(tmp_path / "log")])
    assert not (tmp_path / "log").exists()


def test_an_existing_file_is_kept(tmp_path):
    (tmp_path / "log").write_text("mine")
    with pytest.raises(UsageError, match="log: File exists"):
        generate(tmp_path / "log", lines=1)
    assert (tmp_path / "log").read_text() == "mine"


def test_a_failed_write_leaves_no_part(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(JobError, match="log: File too large"):
            generate(tmp_path / "log", lines=1000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "log").exists()


def test_the_built_in_sample_is_the_generators(tmp_path):
    generate(tmp_path / "log", lines=200, seed=15)
    assert (files("pydoop_jobs") / "sample.log").read_bytes() == (tmp_path / "log").read_bytes()


def test_both_web_layouts_log_the_same_requests(tmp_path):
    for layout in "combined", "json":
        command.main(["--lines", "20000", str(tmp_path / layout), "--layout", layout, "--days", "2"])
    requests = [json.loads(line) for line in (tmp_path / "json").read_text().splitlines()]
    for line, one in zip((tmp_path / "combined").read_text().splitlines(), requests, strict=True):
        time = datetime.fromisoformat(one["time_iso8601"])
        request = f"{one['request_method']} {one['request_uri']} HTTP/1.1" if one["request_uri"] else "-"
        assert line == (
            f'{one["remote_addr"]} - - [{time:%d/%b/%Y:%H:%M:%S %z}] "{request}" {one["status"]} '
            f'{one["body_bytes_sent"]} "{one["http_referer"] or "-"}" "{one["http_user_agent"] or "-"}"'
        )
    times = [one["time_iso8601"] for one in requests]
    assert times == sorted(times)
    assert times[0] < "2013-07-21T00:30" < "2013-07-22T23:30" < times[-1] < "2013-07-23"
    assert all(ip_address(one["remote_addr"]).is_global for one in requests)
    uris = [one["request_uri"] for one in requests]
    assert 0.45 < share(uris, lambda uri: uri.startswith(("/img/", "/static/"))) < 0.55
    assert 0.005 < share(uris, lambda uri: "%" in uri) < 0.05
    assert 0 < share(uris, lambda uri: not uri) < 0.005
