"""Bad values are judged against the values that a column was given, not against all lines."""

import pytest
from support.commands import pydoop_jobs
from support.logs import line, orders, visit

from pydoop_jobs import InputError, Job, run, total
from pydoop_jobs.reading.splits import SPLIT_SIZE

FEES = Job("fees", measure=total("fee"), requires=["order_code"])
GOOD_TIME, BAD_TIME = "2013-07-21 09:30:01", "2013-02-30 10:00:00"


@pytest.fixture
def ask(tmp_path):
    def asked(job, log, **options):
        (tmp_path / "a.log").write_bytes(log if isinstance(log, bytes) else b"\n".join(log))
        return run(job, tmp_path / "a.log", engine="local", settings={SPLIT_SIZE: 20_000}, **options)

    return asked


@pytest.mark.parametrize(
    ("job", "where", "others"),
    [
        (FEES, [], {}),
        (FEES, [], {"fee": 5}),
        (FEES._replace(requires=[]), [], {}),
        (FEES._replace(requires=[]), [], {"fee": "-"}),
        (FEES._replace(requires=[]), ["platform!=iPad"], {"fee": 5, "platform": "iPad"}),
        (FEES._replace(requires=[]), [], {"fee": "0.00"}),
        (FEES._replace(requires=[]), ["fee>0"], {"fee": 0}),
        (FEES, ["day=2013-07-21"], {"fee": 5, "order_code": "o", "track_time": "2013-07-20"}),
        ("pv", ["fee>=10"], {}),
        ("pv", ["fee>=10", "fee<99", "order_code=o"], {"fee": 50}),
        ("etl", ["fee>=10", "result_sum!=1"], {"fee": 50, "result_sum": 1}),
    ],
)
def test_other_lines_do_not_excuse_bad_numbers(job, where, others, ask, tmp_path):
    log = orders(9, 106, 3000, **others)
    offset = log.index(line(order_code="o", fee="$12.50"))
    with pytest.raises(InputError) as refusal:
        ask(job, log, where=where)
    told = f"106 of 115 values of fee are not numbers, such as '$12.50' ({tmp_path}/a.log, byte {offset})"
    assert told in str(refusal.value)


@pytest.mark.parametrize(
    ("job", "good", "bad", "allowed", "figure"),
    [
        (FEES, 19, 1, None, 190),
        (FEES, 18, 1, None, None),
        (FEES, 0, 1, None, None),
        (FEES, 18, 1, 6, 180),
        (FEES, 9, 106, 92, None),
        (FEES, 9, 106, 93, 90),
        (FEES, 99, 1, 0.5, None),
        ("pv", 3, 3, None, 3),
        ("pv", 2, 3, None, None),
        ("pv", 75, 4, None, None),
        ("pv", 76, 4, None, 76),
    ],
)
def test_how_many_bad_numbers_are_too_many(job, good, bad, allowed, figure, ask):
    log, options = orders(good, bad, 300), {"max_rejected": allowed, "where": ["fee>=10"] * (job == "pv")}
    if figure is None:
        with pytest.raises(InputError, match=f"{bad} of {good + bad} values of fee"):
            ask(job, log, **options)
    else:
        assert ask(job, log, **options).rows == [(figure,)]


def test_a_column_that_is_not_numeric_is_named_and_the_layout_is_not_blamed(ask):
    with pytest.raises(InputError, match=r"^the input is unusable: 9 of 10 values of fee .*a\.log[^;]*$"):
        ask(FEES, orders(1, 9))


@pytest.mark.parametrize("where", [[], ["fee>0"]])
def test_a_sum_does_not_answer_for_lines_that_it_leaves_out(where, ask):
    result = ask(FEES, orders(3, 0, 500, fee="free"), where=where)
    assert (result.rows, result.lines.filtered, result.lines.rejected) == ([(30,)], 500, {})


def test_a_comparison_does_not_answer_for_lines_that_the_job_leaves_out(ask):
    assert ask("pv", orders(9, 0, 9, fee="free"), where=["fee>=10", "order_code=o"]).rows == [(9,)]


def test_a_rare_match_does_not_answer_for_its_whole_column(ask):
    assert ask("pv", orders(1, 10, 500, fee=1), where="fee>=10").rows == [(1,)]
    month = visit(GOOD_TIME, *["2013-07-01"] * 500, *[BAD_TIME] * 10)
    for options in ({"from_day": "2013-07-21"}, {"where": "day=2013-07-21"}):
        assert ask("visits", month, **options).rows == [("2013-07-21", 1, 1, 1, 0)]


def test_two_bad_values_on_a_line_do_not_hide_each_other(ask):
    log = orders(5, 0, 300) + b"\n".join(visit(BAD_TIME, order_code="o", fee="1.5.1"))
    with pytest.raises(InputError, match="1 of 6 values of fee"):
        ask(FEES, log, where="day=2013-07-21", from_day="2013-07-01")


@pytest.mark.parametrize(
    ("job", "good", "bad", "is_usable"),
    [
        ("visits", 9, 1, True),
        ("visits", 200, 101, False),
        ("vv", 100, 100, True),
        ("vv", 2, 3, False),
        ("vv", 200, 101, False),
    ],
)
def test_other_lines_do_not_excuse_bad_times(job, good, bad, is_usable, ask):
    log = visit(*[GOOD_TIME] * good, *[BAD_TIME] * bad) + [line(session_id="")] * 3000
    if is_usable:
        assert ask(job, log).lines.counted == good
    else:
        with pytest.raises(InputError, match=f"{bad} of {good + bad} values of track_time .* '{BAD_TIME}'"):
            ask(job, log)


def test_each_table_of_a_report_is_judged_alone(tmp_path):
    log = visit(*[GOOD_TIME] * 3, *[BAD_TIME] * 9) + [line(session_id="")] * 500
    (tmp_path / "a.log").write_bytes(b"\n".join(log))
    message = pydoop_jobs("report", tmp_path / "a.log", "-o", tmp_path / "out").error()
    assert "9 of 12 values of track_time" in message and not (tmp_path / "out").exists()
