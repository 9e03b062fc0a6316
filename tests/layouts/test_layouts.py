"""Logs other than the track log."""

import json
import os
import pty

import pytest
from pyarrow import parquet
from support.commands import ROOT, pydoop_jobs

from pydoop_jobs import run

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
    def asked(question, layout, log):
        # Named like the built-in one, whose jobs ask for 36 fields.
        (tmp_path / "track.toml").write_text(layout)
        (tmp_path / "a.log").write_text(log)
        return pydoop_jobs(*question.split(), tmp_path / "a.log", "--layout", tmp_path / "track.toml")

    return asked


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
        ('separator = "||"\nquoting = "csv"\ncolumns = ["a"]', "one ASCII character"),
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


ROLES = """quoting = "csv"
visitor = ["ip", "agent"]
area = ["land", "town"]
address = "ip"
url = ["url", "query"]
"""
TABLE = "ip,agent,land,town,url,query\n" + "8.8.8.8,curl,CN,7,/a,q\n" * 2 + "1.1.1.1,,US,9,/b,\n"


@pytest.fixture(params=["", 'separator = ","\ncolumns = ["ip", "agent", "land", "town", "url", "query"]'])
def with_roles(request, tmp_path):
    """A table and its layout, which has roles of two columns, and may leave their names to the header."""
    (tmp_path / "own.toml").write_text(ROLES + request.param)
    (tmp_path / "a.csv").write_text(TABLE)
    return tmp_path / "a.csv", tmp_path / "own.toml"


@pytest.mark.parametrize(
    ("job", "by", "columns", "rows"),
    [
        ("pv", "visitor", "ip agent views", [("1.1.1.1", "-", 1), ("8.8.8.8", "curl", 2)]),
        ("uv", "area", "land town visitors", [("CN", "7", 1), ("US", "9", 1)]),
        ("etl", "visitor,town", "ip agent town", [*[("8.8.8.8", "curl", "7")] * 2, ("1.1.1.1", "-", "9")]),
        ("pv", "url", "url query views", [("/a", "q", 2), ("/b", "-", 1)]),
        ("pv", "path", "path views", [("/a%09q", 2), ("/b%09-", 1)]),
    ],
)
def test_a_role_gives_a_column_for_each_of_its_own(job, by, columns, rows, with_roles, tmp_path):
    (log, layout), columns = with_roles, columns.split()
    options = {"by": by, "layout": layout, "engine": "local"}
    result = run(job, log, **options)
    assert (result.columns, result.rows) == (columns, rows)

    def part(form):
        run(job, log, output=tmp_path / form, format=form, **options)
        [path] = (tmp_path / form).glob("part-*")
        return path

    texts = [list(map(str, row)) for row in rows]
    assert [text.split("\t") for text in part("tsv").read_text().splitlines()] == texts
    assert [text.split(",") for text in part("csv").read_text().splitlines()] == [columns, *texts]
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    assert json.loads(part("json").read_text()) == records
    with_nulls = [{name: None if cell == "-" else cell for name, cell in each.items()} for each in records]
    assert parquet.read_table(part("parquet")).to_pylist() == with_nulls
    ours, theirs = pty.openpty()
    assert pydoop_jobs(job, log, "--by", by, "--layout", layout, stdout=theirs).status == 0
    heading, _, *body = map(str.split, os.read(ours, 4096).decode().splitlines())
    os.close(ours)
    os.close(theirs)
    assert (heading, body) == (columns, texts)


def test_a_time_in_two_columns_of_a_header_is_one_time(tmp_path):
    (tmp_path / "own.toml").write_text('quoting = "csv"\ntime = ["d", "t"]')
    (tmp_path / "a.csv").write_text("d,t\n2027-01-01,13:05:00\n2027/01/01,1:05 PM\n")
    result = run("pv", tmp_path / "a.csv", by="time", layout=tmp_path / "own.toml", engine="local")
    assert result.rows == [("2027-01-01 13:05:00", 2)]


@pytest.mark.parametrize("by", ["day", "hour"])
def test_a_missing_time_of_two_columns_is_one_value(by, ask):
    layout = 'separator = "|"\ncolumns = ["d", "c", "x"]\ntime = ["d", "c"]'
    assert ask(f"pv --by {by}", layout, "||a\n").rows == ["-\t1"]


def test_names_label_the_first_column_of_a_role(with_roles, tmp_path):
    (tmp_path / "names.csv").write_text("CN,China\n")
    log, layout = with_roles
    printed = pydoop_jobs(
        "uv", log, "--layout", layout, "--names", tmp_path / "names.csv", "--format", "json"
    )
    assert json.loads("".join(printed.rows))[0] == {"land": "China", "town": "7", "visitors": 1}


@pytest.mark.parametrize(
    ("roles", "header", "by", "row"),
    [
        ('area = "city_id"', "visitor,city_id", "visitor,area", "116.228.111.18\tSeven\t1"),
        ('address = "visitor"', "visitor,x", "area", "上海市\t1"),
        ('address = "visitor"', "visitor,area", "area", "Seven\t1"),
    ],
)
def test_the_area_where_a_header_names_the_columns(roles, header, by, row, ask, tmp_path):
    (tmp_path / "names.csv").write_text("7,Seven\n")
    question = f"uv --by {by} --names {tmp_path}/names.csv"
    assert ask(question, f'quoting = "csv"\n{roles}', f"{header}\n116.228.111.18,7\n").rows == [row]


def test_apache_escapes_and_ipv6(tmp_path):
    (tmp_path / "a.log").write_text(
        '2001:db8::1 - al [21/Jul/2013:23:59:59 -0700] "POST /a HTTP/2.0" 200 - "-" "a \\"b\\" c" 1042\n'
        '2001:db8::1 - - [22/Jul/2013:00:00:00 -0700] "-" 408 - "-" "-"\n'
    )
    question = "etl", tmp_path, "--layout", "combined", "--by", "time,method,url,user_agent"
    rows = pydoop_jobs(*question, "--all-requests").rows
    assert pydoop_jobs(*question).rows == rows[:1]
    assert rows == ['2013-07-21 23:59:59\tPOST\t/a\ta \\"b\\" c', "2013-07-22 00:00:00\t-\t-\t-"]
