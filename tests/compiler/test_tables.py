"""`table`'s decimals, --per and --null."""

import json
import random
from collections import Counter
from decimal import Decimal

import pytest
from pyarrow import parquet
from support.commands import part_rows, pydoop_jobs

from pydoop_jobs import InputError, Job, average, minimum, run

FEES = "shop,fee\na,0.1\na,0.2\na,29104.80\nb,\n,-1e-18\n"
MEASURES = "pv,sum(fee),avg(fee),min(fee)"


@pytest.fixture
def fees(tmp_path):
    (tmp_path / "fees.csv").write_text(FEES)
    return tmp_path / "fees.csv"


def test_decimals_are_exact_in_every_form(fees, tmp_path):
    def part(form, **options):
        run("table", fees, by="shop", measure=MEASURES, output=tmp_path / form, format=form, **options)
        return next((tmp_path / form).glob("part-*"))

    tiny, result = Decimal("-1e-18"), run("table", fees, by="shop", measure=MEASURES, engine="local")
    rows = [
        ("-", 1, tiny, 0, tiny),
        ("a", 3, *map(Decimal, ("29105.1", "9701.7", "0.1"))),
        ("b", 1, *[None] * 3),
    ]
    assert (result.columns, result.rows) == (["shop", "views", "sum_fee", "avg_fee", "min_fee"], rows)
    assert part("tsv", engine="local").read_text().splitlines()[:2] == [
        f"-\t1\t{tiny:f}\t0\t{tiny:f}",
        "a\t3\t29105.1\t9701.7\t0.1",
    ]
    as_json = json.loads(part("json", engine="local").read_text(), parse_float=Decimal)
    assert [tuple(row.values()) for row in as_json] == rows
    as_parquet = parquet.read_table(part("parquet", engine="local")).to_pylist()
    assert [tuple(row.values()) for row in as_parquet] == [(None, *rows[0][1:]), *rows[1:]]


def test_a_declared_job_mixes_measures_and_their_names(fees):
    job = Job("mixed", measure=["pv,max(fee)", average("fee", "mean"), minimum("fee")], where=["shop=a"])
    result = run(job, fees, engine="local")
    assert result.columns == ["views", "max_fee", "mean", "fee"]
    assert result.rows == [(3, Decimal("29104.8"), Decimal("9701.7"), Decimal("0.1"))]


def test_null_chooses_what_text_forms_print(fees, tmp_path):
    flags = "table", fees, "--by", "shop", "--measure", "pv,avg(fee)", "--null", r"\N"
    rows = ["\\N\t1\t0", "a\t3\t9701.7", "b\t1\t\\N"]
    assert pydoop_jobs(*flags).rows == rows
    assert pydoop_jobs(*flags, "--format", "csv").rows[1:] == [row.replace("\t", ",") for row in rows]
    extract = "etl", fees, "--by", "shop,fee", "--null", ""
    assert pydoop_jobs(*extract, "-o", tmp_path / "out").status == 0
    assert pydoop_jobs(*extract).rows[-2:] == part_rows(tmp_path / "out")[-2:] == ["b\t", "\t-1e-18"]


@pytest.mark.parametrize(("sets", "top"), [(3, 5), (3, 30_000), (20_000, 2)])
def test_the_largest_within_each_set_when_they_outgrow_memory(sets, top, tmp_path):
    rng = random.Random(sets)
    pairs = [(f"{rng.randrange(9000):040}", f"s{rng.randrange(sets)}") for _ in range(60_000)]
    (tmp_path / "a.csv").write_text("page,shop\n" + "".join(f"{page},{shop}\n" for page, shop in pairs))
    taken, expected = Counter(), []
    for (page, shop), views in sorted(
        Counter(pairs).items(), key=lambda each: (each[0][1], -each[1], each[0])
    ):
        taken[shop] += 1
        expected += [(page, shop, views)] * (taken[shop] <= top)
    options = {"by": "page,shop", "per": "shop", "top": top, "layout": "csv", "memory": "64M"}
    assert run("pv", tmp_path / "a.csv", engine="local", **options).rows == expected


@pytest.mark.parametrize(
    ("values", "total"),
    [
        (["999,5", "1.250,5", "0,125", "12"], "2262.125"),
        (["1,250.5", "1.250", "1,000,000"], "1001251.75"),
        (["999,5", "1.250"], None),
        (["1.250.000", "-2.000"], None),
        (["9.5"] * 99 + ["1,500"], None),
    ],
)
def test_marks_between_thousands_are_read_or_refused(values, total, tmp_path):
    (tmp_path / "a.csv").write_text("shop;fee\n" + "".join(f"a;{value}\n" for value in values))
    options = {"measure": "sum(fee)", "layout": "csv", "engine": "local"}
    if total:
        assert run("table", tmp_path / "a.csv", **options).rows == [(Decimal(total),)]
    else:
        with pytest.raises(InputError, match=f"fee has '{values[-1]}', whose mark"):
            run("table", tmp_path / "a.csv", max_rejected=9 if len(values) == 2 else None, **options)


def test_static_files_are_blamed_only_for_values_that_they_hold(tmp_path):
    request = '1.1.1.1 - - [01/Mar/2024:10:00:00 +0800] "GET {} HTTP/1.1" 200 5 "-" "x"\n'
    (tmp_path / "a.log").write_text(request.format("/a") + request.format("/t.gif?fee=5"))
    result = run(
        "table", tmp_path / "a.log", measure=["distinct(param:coupon)", average("param:none")], engine="local"
    )
    assert result.rows == [(0, None)]
    with pytest.raises(InputError, match="--all-requests"):
        run("table", tmp_path / "a.log", measure=average("param:fee"), engine="local")
