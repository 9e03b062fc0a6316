"""Jobs with several measures: each gives what it would alone."""

import json
import random

import pytest
from pyarrow import parquet
from support.commands import part_rows
from support.orders import COLUMNS, MEASURES, expected_rows, order_log

from pydoop_jobs import InputError, Job, UsageError, count, distinct, maximum, rows, run, total
from pydoop_jobs.engines.hadoop.engine import CLIENT_MERGE
from pydoop_jobs.reading.splits import SPLIT_SIZE

FEES = Job(
    "fees", by=["shop"], measure=[count(), total("fee"), maximum("fee"), distinct("buyer")], layout="csv"
)
TABLE = "shop,buyer,fee\na,x,-5\na,x,-3\na,,\nb,y,\nc,,0\n"


@pytest.fixture
def ask(tmp_path):
    def asked(job, text, **options):
        (tmp_path / "in.csv").write_text(text)
        return run(job, tmp_path / "in.csv", engine="local", **options)

    return asked


def test_a_missing_value_is_skipped_by_its_own_measure_alone(ask):
    result = ask(FEES, TABLE)
    assert result.columns == ["shop", "count", "fee", "fee_max", "buyer"]
    assert result.rows == [("a", 3, -8, -3, 1), ("b", 1, None, None, 1), ("c", 1, 0, 0, 0)]
    assert (result.lines.counted, result.lines.filtered) == (5, 0)


def test_a_line_that_no_measure_takes_is_filtered_out(ask):
    result = ask(FEES._replace(measure=[maximum("fee"), distinct("buyer")]), TABLE + "d,,\n")
    assert [row[0] for row in result.rows] == ["a", "b", "c"]
    assert (result.lines.counted, result.lines.filtered) == (4, 2)


def test_a_measure_with_no_values_in_every_format(ask, tmp_path):
    def part(form):
        ask(FEES, TABLE, where="shop=b", output=tmp_path / form, format=form)
        return next((tmp_path / form).glob("part-*"))

    record = {"shop": "b", "count": 1, "fee": None, "fee_max": None, "buyer": 1}
    assert part("tsv").read_text() == "b\t1\t-\t-\t1\n"
    assert part("csv").read_text() == "shop,count,fee,fee_max,buyer\nb,1,-,-,1\n"
    assert json.loads(part("json").read_text()) == parquet.read_table(part("parquet")).to_pylist() == [record]


def test_no_lines_at_all(ask):
    assert ask(FEES, TABLE, by="none", where="shop=z").rows == [(0, 0, None, 0)]


def test_a_bad_value_rejects_its_line_but_other_measures_keep_it(ask):
    text = TABLE + "c,z,free\n"
    with pytest.raises(InputError, match="1 of 3 values of fee"):
        ask(FEES, text)
    result = ask(FEES, text, max_rejected=40)
    assert result.rows[-1] == ("c", 2, 0, 0, 1) and result.lines.rejected == {"not a number": 1}


@pytest.mark.parametrize(
    ("measure", "cause"),
    [
        ([count(), rows()], "must be count"),
        ([count()] * 3, "two columns named"),
        ([count()] * 33, "32 measures"),
        ([], "must be count"),
    ],
)
def test_lists_that_are_refused(measure, cause, ask):
    with pytest.raises(UsageError, match=cause):
        ask(FEES._replace(measure=measure), TABLE)


@pytest.mark.parametrize("seed", range(8))
def test_drawn_measures_in_many_buckets(seed, tmp_path):
    rng = random.Random(seed)
    orders, log, layout = order_log(tmp_path, seed, 3000)
    names, top = rng.sample(list(MEASURES), rng.randint(2, len(MEASURES))), rng.choice([0, 7])
    job = Job(
        "drawn", by=[by := rng.choice(COLUMNS[:2])], measure=[MEASURES[name][0] for name in names], top=top
    )
    result = run(job, log, layout=layout, engine="local", settings={SPLIT_SIZE: 5000})
    assert result.rows == expected_rows(orders, by, names, top)


@pytest.mark.parametrize("top", [0, pytest.param(7, marks=pytest.mark.slow)])
def test_several_measures_through_two_stages_on_hadoop(top, cluster, in_process, tmp_path):
    orders, log, layout = order_log(tmp_path, 1, 3000)
    job = Job("all", by=["shop"], measure=[measure for measure, _ in MEASURES.values()], top=top)
    settings = {"mapreduce.job.reduces": 2, CLIENT_MERGE: 1}
    result = run(job, f"file://{log}", layout=layout, settings=settings, output=f"file://{tmp_path}/out")
    expected = expected_rows(orders, "shop", list(MEASURES), top)
    lines = ["\t".join("-" if value is None else str(value) for value in row) for row in expected]
    assert len(result.application_ids) == 2
    assert (list if top else sorted)(part_rows(tmp_path / "out")) == lines
