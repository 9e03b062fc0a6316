"""Logs other than the track log."""

import pytest
from commands import ROOT, pydoop_jobs

APP_LOG = ROOT / "examples/app.log", "--layout", ROOT / "examples/app_log.toml"


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("uv --by day", ["2024-03-01\t2", "2024-03-02\t1"]),
        ("uv", ["上海市\t1", "广州市\t1"]),
        ("visits --by none", ["count\t3\t4\t2\t150"]),
        ("pv --by path --where status<400", ["/cart\t1", "/home\t2"]),
        ("etl --where user=u2", ["14.215.177.39\t/home\t-\t中国\t广东省\t广州市"]),
    ],
)
def test_the_example_layout(question, rows):
    assert pydoop_jobs(*question.split(), *APP_LOG).rows == rows


@pytest.fixture
def ask(tmp_path):
    def run(question, layout, log):
        # Named like the built-in one, whose jobs ask for 36 fields.
        (tmp_path / "track.toml").write_text(layout)
        (tmp_path / "a.log").write_text(log)
        return pydoop_jobs(*question.split(), tmp_path / "a.log", "--layout", tmp_path / "track.toml")

    return run


@pytest.mark.parametrize(
    ("question", "layout", "log", "rows"),
    [
        (
            "uv --by hour",
            'separator = " "\ncolumns = ["date", "clock", "", "visitor"]\ntime = ["date", "clock"]',
            "2024-03-01 08:00:00 x a\n2024-03-01 08:59:00 y a\n2024-03-01 09:00:00 z b\n",
            ["2024-03-01 08\t1", "2024-03-01 09\t1"],
        ),
        (
            "pv --by user --date-format %d.%m.%Y --from 2024-03-01",
            'separator = ";"\nquoting = "csv"\ncolumns = ["user", "time"]',
            'user;time\n"a;\nb";01.03.2024\nuser;02.03.2024\nc;03.01.2024\n',
            ["a;%0Ab\t1", "user\t1"],
        ),
        (
            "uv --by province,path",
            'quoting = "csv"\nvisitor = "Member ID"\naddress = "client"',
            "url,Client,member_id\n/a?b,116.228.111.18,7\n/a,116.228.111.18,8\n",
            ["上海市\t/a\t2"],
        ),
        ("pv --by city", 'separator = "\\t"\ncolumns = ["address", "city"]', "8.8.8.8\tOurs\n", ["Ours\t1"]),
        (
            "daily --by day,verb",
            'separator = "|"\ncolumns = ["day", "ask"]\ntime = "day"\nwords = { Verb = ["ask", 0] }',
            "2024/3/1|GET /\n",
            ["2024-03-01\tGET\t1"],
        ),
    ],
    ids=["time-in-two-columns", "quoted", "own-header", "own-city", "words"],
)
def test_own_layouts(question, layout, log, rows, ask):
    assert ask(question, layout, log).rows == rows


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("separator = |", "cannot read"),
        ('seperator = "|"', "unknown key 'seperator'"),
        ('separator = "|"', "give a separator and the columns"),
        ('separator = "||"\ncolumns = ["a"]', "one ASCII character"),
        ('separator = "|"\ncolumns = ["a", "A"]', "same name"),
        ('separator = "|"\ncolumns = [1]', "a list of them"),
        ('separator = "|"\ncolumns = ["a"]\nvisitor = "b"', "'b' is not one of the columns"),
        ('separator = "|"\ncolumns = ["a"]', "has no 'visitor'"),
        ('separator = ","\ncolumns = ["visitor", "b"]', "fields separated by ','"),
    ],
)
def test_a_faulty_layout_is_named(layout, cause, ask):
    message = ask("uv", layout, "a|b\n").error()
    assert cause in message and "track.toml" in message


def test_apache_escapes_and_ipv6(tmp_path):
    (tmp_path / "a.log").write_text(
        '2001:db8::1 - al [21/Jul/2013:23:59:59 -0700] "POST /a HTTP/2.0" 200 - "-" "a \\"b\\" c" 1042\n'
        '2001:db8::1 - - [22/Jul/2013:00:00:00 -0700] "-" 408 - "-" "-"\n'
    )
    rows = pydoop_jobs("etl", tmp_path, "--layout", "combined", "--by", "time,method,url,user_agent").rows
    assert rows == ['2013-07-21 23:59:59\tPOST\t/a\ta \\"b\\" c', "2013-07-22 00:00:00\t-\t-\t-"]
