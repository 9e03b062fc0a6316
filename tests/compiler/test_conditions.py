"""What a condition's text means, which ones are refused, and what a run says of them."""

import json

import pytest
from support.commands import local_env, pydoop_jobs
from support.logs import line

from pydoop_jobs import InputError, UsageError, run

ROBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
PHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1"
)
LINES = [
    line(
        id=1, url="http://Shop.example:81/a*b?q=%E5%A5%B6+x", ip="202.96.128.86", fee="9.50", user_agent=ROBOT
    ),
    line(id=2, url="/%E4%B8%AD/1,2", ip="::ffff:116.228.11.255", fee="9,4", user_agent=PHONE, city_id="7.0"),
    line(id=3, url="/axb", ip="2001:db8::1", fee="1e1", track_time="2012-12-31 23:00:00"),
    line(id=4, url="", ip="116.228.12.0:80, 10.0.0.1", track_time=""),
]


@pytest.fixture
def log(tmp_path):
    (tmp_path / "a.log").write_bytes(b"\n".join(LINES))
    return tmp_path / "a.log"


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("path=/a*b", "13"),
        (r"path=/a\*b", "1"),
        (r"path=*\,2,/axb", "23"),
        ("path=*", "123"),
        ("path!=*", "4"),
        ("path=/A*", ""),
        ("path=/%E4%B8%AD/1\\,2", "2"),
        ("path=/%E4%B8%AD/*", "2"),
        ("param:q=*+x", "1"),
        ("host=*.example:443", "1"),
        ("ip=202.96.128.86:80,[2001:db8::1]", "13"),
        ("path~^/a.b$", "13"),
        ("path~^/./1,2", "2"),
        ("path~.*", "123"),
        ("path!~(?i)^/A", "24"),
        ("ip=116.228.8.0/22", "2"),
        ("ip!=116.228.8.0/22", "134"),
        ("ip=116.228.12.0,2001:DB8:0::1", "34"),
        ("ip=0.0.0.0/0", "124"),
        ("ip=::/0", "3"),
        ("ip=116.228.0.0/255.255.0.0,116.228.8.0/24", "24"),
        ("fee>=9.5", "13"),
        ("fee>9.5", "3"),
        ("fee<9.400000000000000001", "2"),
        ("fee=null", "4"),
        ("city_id=7.0", "2"),
        ("province=广东", "1"),
        ("province=广东市,上海", "124"),
        ("city=广州", "1"),
        ("day=20130721", "12"),
        ("day=2012/12/31,-", "34"),
        ("month=2012-12", "3"),
        ("month=201307", "12"),
        ("hour=2013-07-21T9", "12"),
        ("hour=2012123123", "3"),
        ("hour=* 23", "3"),
        ("week=2013w1", "3"),
        ("host=SHOP.example:443", "1"),
        ("host=*.EXAMPLE", "1"),
        ("param:q=奶 x", "1"),
        ("param:q=%E5%A5%B6+x", "1"),
        ("param:Q=*", ""),
        ("device!=bot", "234"),
        ("device=bot,mobile", "12"),
        ("os=iOS", "2"),
    ],
)
def test_the_lines_that_a_condition_chooses(condition, ids, log):
    assert "".join(row[0] for row in run("pv", log, by="id", where=condition, engine="local").rows) == ids


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("pv --where url~(", "missing )"),
        (r"pv --where url~(a)\1", "invalid escape"),
        ("pv --where url~", "is empty"),
        ("pv --where ip=1.2.3.0/33", "is no network"),
        ("pv --where ip=116.228/16", "is no network"),
        ("pv --where fee>=1,500", "compares numbers"),
        ("pv --where province=广冬", "no province can be"),
        ("pv --where day=2013-02-30", "like 2013-07-21"),
        ("pv --where day=2013-07", "like 2013-07-21"),
        ("pv --where hour=9", "like 2013-07-21 09"),
        ("pv --where hour=2013-07-21", "like 2013-07-21 09"),
        ("pv --where week=2013-W53", "like 2013-W29"),
        ("pv --where device=Bot", "desktop, mobile, tablet, bot"),
        ("pv --where host=a.example/cart", "like www.example.com"),
        ("pv --by param:", "has no 'param:'"),
        ("table --measure pv,median(fee)", "no measure 'median(fee)'"),
        ("table --measure sum(fe)", "Did you mean fee?"),
        ("pv --measure uv", "`table` takes any"),
        ("pv --by day,path --per day", "give --top N too"),
        ("pv --by path --per day --top 1", "some of the dimensions in --by"),
        ("pv --null a,b", "--null must be"),
    ],
)
def test_refusals_are_one_line(flags, cause, log):
    message = pydoop_jobs(*flags.split(), log).error()
    assert cause in message and message.count("\n") == 1


def test_a_pattern_that_would_make_others_backtrack_for_ever(tmp_path):
    (tmp_path / "a.log").write_bytes(line(url="a" * 100_000 + "!"))
    for condition in ("url~^(a+)+$", "url=" + "*a" * 40 + "*b*"):
        assert run("pv", tmp_path / "a.log", where=condition, engine="local").rows == [(0,)]


def test_a_logs_own_column_may_hold_what_the_derived_one_cannot(tmp_path):
    (tmp_path / "own.csv").write_text("province,day,amount\nBavaria,Tue,1\nTyrol,Wed,2\n")
    (tmp_path / "derived.csv").write_text("address,amount\n1.1.1.1,1\n")
    options = {"where": "province=Bavaria", "layout": "csv", "engine": "local"}
    assert run("pv", tmp_path / "own.csv", **options).rows == [(1,)]
    with pytest.raises((UsageError, InputError), match="no province can be"):
        run("pv", tmp_path / "derived.csv", **options)


def test_a_condition_that_matched_no_line_says_so(log, tmp_path):
    conditions = ["user_agent!=*Spider*", "user_agent!=*bot*", "fee<99", "platform!=iPad"]
    finished = pydoop_jobs(
        "pv", log, *(f"--where={each}" for each in conditions), "--summary", tmp_path / "s"
    )
    said = [each for each in conditions if f"condition {each} matched no line" in finished.stderr]
    assert finished.rows == ["count\t2"]
    assert sorted(said) == json.loads((tmp_path / "s").read_text())["unmatched"] == sorted(conditions[::3])


@pytest.fixture
def team(tmp_path):
    (tmp_path / "team.toml").write_text('where = ["device!=bot", "status!=404"]')
    return local_env(PYDOOP_JOBS_CONFIG=str(tmp_path / "team.toml"))


def test_standing_conditions_are_added_printed_and_skipped_where_they_cannot_apply(team, log, tmp_path):
    finished = pydoop_jobs("pv", log, "--where", "id!=3", env=team)
    assert finished.rows == ["count\t2"]
    assert "device!=bot; status!=404" in finished.stderr and "status!=404 was skipped" in finished.stderr
    assert pydoop_jobs("pv", log, "--skip-standing", env=team).rows == ["count\t4"]
    (tmp_path / "a.csv").write_text("name,status\nx,404\ny,200\n")
    finished = pydoop_jobs("pv", tmp_path / "a.csv", env=team)
    assert finished.rows == ["count\t1"] and "device!=bot was skipped" in finished.stderr


def test_a_report_names_the_standing_conditions_that_it_applied(team, log, tmp_path):
    assert pydoop_jobs("report", log, "-o", tmp_path / "out", env=team).status == 0
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (report["filters"]["where"], report["totals"]["views"]) == (["device!=bot"], 3)


def test_standing_conditions_choose_a_mappers_lines_but_leave_other_text_alone(team, log, tmp_path):
    (job := tmp_path / "job.py").write_text(
        "from pydoop.mapreduce import api\n"
        "class Mapper(api.Mapper):\n"
        "    def map(self, context):\n        context.emit(context.value[0], None)\n"
    )
    (tmp_path / "poem.txt").write_text("roses are red\nviolets are blue\n")
    assert pydoop_jobs(job, log, env=team).rows == ["2", "3", "4"]
    finished = pydoop_jobs(job, tmp_path / "poem.txt", env=team)
    assert finished.rows == ["r", "v"] and "device!=bot was skipped" in finished.stderr


@pytest.mark.parametrize(
    "request_line",
    [
        '1.1.1.1 - - [01/Mar/2024:10:00:00 +0800] "GET /a HTTP/1.1" 200 5',
        '{"remote_addr": "1.1.1.1", "time_iso8601": "2024-03-01T10:00:00Z", "request_uri": "/a"}',
    ],
)
def test_standing_conditions_on_what_a_server_does_not_log_refuse_no_run(request_line, tmp_path):
    (tmp_path / "team.toml").write_text(
        'where = ["device!=bot", "host!=staging.*", "forwarded_for!=10.0.0.0/8"]'
    )
    (tmp_path / "a.log").write_text(request_line + "\n")
    finished = pydoop_jobs(
        "pv", tmp_path / "a.log", env=local_env(PYDOOP_JOBS_CONFIG=str(tmp_path / "team.toml"))
    )
    assert finished.rows == ["count\t1"]
    assert finished.stderr.count("was skipped") + finished.stderr.count("matched no line") == 3


def json_lines(folder, early, late):
    rows = [
        {"time": "2013-07-21 09:30:01", "user_agent": PHONE, "pad": "x" * 200, **more}
        for more in (early, late)
    ]
    (folder / "a.json").write_text((json.dumps(rows[0]) + "\n") * 2000 + json.dumps(rows[1]) + "\n")
    return folder / "a.json"


def test_a_key_that_comes_late_is_never_passed_over(tmp_path):
    log = json_lines(tmp_path, {}, {"device": "tv", "env": "test"})
    for options in ({"by": "device"}, {"standing": ["env=live"]}):
        with pytest.raises(InputError, match="which its first lines lack"):
            run("pv", log, engine="local", **options)
    assert run("pv", log, standing=["env!=test"], engine="local").rows == [(2000,)]
    (tmp_path / "own.toml").write_text('syntax = "json"\naliases = { "device" = ["device"] }')
    options = {"by": "device", "where": "device=tv", "layout": tmp_path / "own.toml", "engine": "local"}
    assert run("pv", log, **options).rows == [("tv", 1)]


def test_a_late_agent_is_not_passed_over_either(tmp_path):
    early = json.dumps({"time": "2013-07-21 09:30:01", "pad": "x" * 200}) + "\n"
    (tmp_path / "a.json").write_text(early * 2000 + json.dumps({"user_agent": ROBOT}) + "\n")
    for condition in ("device!=bot", "device=bot"):
        with pytest.raises(InputError, match="'user_agent', which its first lines lack"):
            run("pv", tmp_path / "a.json", standing=[condition], engine="local")


def test_runs_say_nothing_of_conditions_that_did_their_work(team, tmp_path):
    (tmp_path / "iis.log").write_text(
        "#Fields: date time c-ip cs-uri-stem sc-status cs(User-Agent)\n"
        + "".join(
            f"2013-07-21 09:30:01 1.1.1.1 /a {rest}\n" for rest in ("200 Googlebot/2.1", "404 x", "200 x")
        )
    )
    finished = pydoop_jobs("pv", tmp_path / "iis.log", env=team)
    assert finished.rows == ["count\t1"] and "skipped" not in finished.stderr
    assert "matched" not in pydoop_jobs("ad-age").stderr


@pytest.mark.parametrize("condition", ["city_id=B*", "city_id~^Be"])
def test_patterns_also_match_labels(condition, log, tmp_path):
    (tmp_path / "names.csv").write_text("1,Alpha\n7,Beta\n")
    assert run("uv", log, names=tmp_path / "names.csv", where=condition, engine="local").rows == [("Beta", 1)]
