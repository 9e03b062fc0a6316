"""What a name means in a file, and which row is a CSV file's header."""

import gzip
from enum import Enum

import pytest

from pydoop_jobs import InputError, Job, UsageError, distinct, run

WEEK = "date,time,day,page\n2023-08-01,09:30,Tue,/a\n2023-08-01,10:00,Tue,/b\n2023-08-02,09:30,Wed,/a\n"
BY_DATE = [("2023-08-01", 2), ("2023-08-02", 1)]


def named_rows(result):
    return result.columns, result.rows


@pytest.fixture
def ask(tmp_path):
    def asked(job, text, layout="csv", **options):
        (tmp_path / "in").write_bytes(text if isinstance(text, bytes) else text.encode())
        if layout and "=" in layout:
            (tmp_path / "own.toml").write_text(layout)
            layout = tmp_path / "own.toml"
        return run(job, tmp_path / "in", engine="local", layout=layout, **options)

    return asked


NAMED = 'separator = ","\ncolumns = ["date", "time", "day", "page"]\ntime = "date"'


@pytest.mark.parametrize("layout", ["csv", 'quoting = "csv"\ntime = "date"', NAMED])
@pytest.mark.parametrize(
    ("job", "options", "rows"),
    [
        ("pv", {"by": "time"}, [("09:30", 2), ("10:00", 1)]),
        ("pv", {"by": "Day"}, [("Tue", 2), ("Wed", 1)]),
        ("pv", {"where": "day=Tue"}, [(2,)]),
        ("pv", {"where": "time!=09:30"}, [(1,)]),
        (Job("own", by=["day"]), {}, [("Tue", 2), ("Wed", 1)]),
        ("pv", {"by": "month"}, [("2023-08", 3)]),
        ("pv", {"from_day": "2023-08-02"}, [(1,)]),
        ("daily", {}, BY_DATE),
        ("daily", {"where": "day=Wed"}, BY_DATE[1:]),
    ],
)
def test_a_logs_own_column_wins_but_a_built_in_job_keeps_its_meaning(job, options, rows, layout, ask):
    assert ask(job, WEEK, layout, **options).rows == rows


def test_daily_and_the_report_keep_to_the_dates(ask):
    assert named_rows(ask("daily", WEEK, None, by="time")) == (
        ["time", "lines"],
        [("09:30", 2), ("10:00", 1)],
    )
    days = ask("report", WEEK, NAMED).report["tables"]["views_by_day"]
    assert [(row["day"], row["views"]) for row in days] == BY_DATE


@pytest.mark.parametrize(
    ("header", "by", "value"), [("day", "day", "2023-08-01"), ("time", "time", "2023-08-01 09:30:00")]
)
def test_a_column_that_is_the_time_is_read_as_one(header, by, value, ask):
    assert ask("pv", f"{header},page\n2023/8/1 9:30,/a\n", by=by).rows == [(value, 1)]


def test_a_role_beside_a_column_of_its_name(ask):
    layout, text = 'quoting = "csv"\nvisitor = "member"', "member,visitor\n1,yes\n2,yes\n"
    assert ask("uv", text, layout, by="visitor").rows == [("yes", 2)]


@pytest.mark.parametrize(
    ("column", "value", "area"),
    [("area", "N", "N"), ("City", "Ours", "Ours"), ("address", "116.228.111.18", "上海市")],
)
def test_uv_on_csv_groups_by_the_area_or_else_the_city(column, value, area, ask):
    assert ask("uv", f"visitor,{column}\na,{value}\nb,{value}\n").rows == [(area, 2)]


def test_a_header_with_no_area_is_told_what_would_do(ask):
    with pytest.raises(
        InputError, match=r"'area' or 'city' or 'address' in its header, found 'visitor', 'x'"
    ):
        ask("uv", "visitor,x\na,1\n")


def test_a_required_column_that_the_layout_lacks_is_refused(ask):
    with pytest.raises(UsageError, match="has no 'url'"):
        ask(Job("own", requires=["url"]), WEEK, NAMED)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("title", ["", "Export\n\n"])
@pytest.mark.parametrize(
    ("columns", "name"), [(9_000, "column_{}"), (200_000, "column_{}"), (9_000, '"c\n{}"')]
)
def test_a_header_of_any_length(columns, name, title, pack, ask):
    header = ",".join(["first", *map(name.format, range(columns)), "last"])
    text = f"{title}{header}\n" + f"a{',1' * columns},z\n" * 3
    result = ask("pv", pack(text.encode()), by="first,last")
    assert (result.rows, result.lines.rejected) == ([("a", "z", 3)], {})


@pytest.mark.parametrize("title", ["", "Ads\n", "2023-08-31\n", "Ads,,\n31.08.2023,,\n"])
def test_every_question_sees_the_same_rows(title, ask):
    text = f"{title}age,clicks,spent\n30-34,1,2\n35-39,3,4\n"
    assert ask("pv", text).rows == ask("pv", text, where="clicks>0").rows == [(2,)]


@pytest.mark.parametrize("header", [",page,user", "page,user,", "page,user"])
def test_a_header_with_an_unnamed_column_is_no_title(header, ask):
    assert ask("pv", f"{header}\nalice,a,x\nbob,b,42\ncarl,c,43\n").rows == [(3,)]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("2023-01-31,,,\nbob,/a,x,u\n2023-01-21,/b,y,u\n", 3),
        ("2023-01-31,,\nbob,/a,x\n", 2),
        ("name,page\n" + f"a,{'x' * 20_000}\n" * 5 + "v,a,b,c,d,e\nb,c\n", 7),
    ],
    ids=["a sparse first row", "with nothing below", "a stray wide row"],
)
def test_rows_of_data_are_no_titles(text, rows, ask):
    assert ask("pv", text).rows == [(rows,)]


def test_daily_reads_the_track_logs_columns_for_a_role_in_csv_too(ask):
    assert named_rows(ask("daily", "date,guid\n2023-08-01,g\n", None, by="visitor")) == (
        ["guid", "lines"],
        [("g", 1)],
    )


def test_names_may_be_enums_and_come_in_any_collection(ask):
    column = Enum("Column", {"page": "page"}, type=str).page
    job = Job("own", by={column: None}.keys(), measure=distinct(column))
    assert named_rows(ask(job, WEEK)) == (["page", "page_distinct"], [("/a", 1), ("/b", 1)])


def test_a_header_below_a_title_of_the_same_shape_is_found_by_its_names(ask):
    assert ask("pv", "Report,August\nage,clicks\n30-34,1\n", by="age").rows == [("30-34", 1)]


def test_a_row_of_data_is_no_header_for_holding_the_name(ask):
    with pytest.raises(InputError, match="'Wed' in its header"):
        ask("pv", WEEK, by="Wed")
