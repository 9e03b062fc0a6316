"""Drawn measures, conditions and dimensions over dirty logs give what the plain reference gives."""

import random
from decimal import Decimal
from inspect import getsource

import pytest
from support import own_dimensions, web_logs
from support.own_dimensions import SOURCES
from support.questions import CONDITIONS, Site, draw_site, draw_table
from support.reference import Question, grouping, has
from support.reference_files import COMBINED

from pydoop_jobs import dimension, run
from pydoop_jobs.engines.hadoop.engine import CLIENT_MERGE
from pydoop_jobs.reading.splits import SPLIT_SIZE

FUNCTIONS = [dimension(source)(function) for function, source in SOURCES.items()]
FAMILIES = {"dirty": 8, "combined": 6, "csv": 2, "header": 4, "none quoting": 2, "access-log quoting": 2}


def text_of(value):
    if isinstance(value, Decimal):
        assert value % 1, "a whole figure is an int"
        return f"{value:f}"
    return "-" if value is None else str(value)


def lines_of(result, question, site):
    label = [] if grouping(question, site.layout) else ["count"]
    return ["\t".join(map(text_of, (*label, *row))) for row in result.rows]


def check(site, question, folder, dimensions=FUNCTIONS, **options):
    """The run's result, once it has been compared."""
    if not (folder / "logs").exists():
        (folder / "logs").mkdir()
        for number, content in enumerate(site.files):
            (folder / f"logs/{number}.log").write_bytes(content)
        (folder / "own.toml").write_text(site.option)
    options |= {"layout": site.option if site.option.isalpha() else folder / "own.toml", "max_rejected": 100}
    result = run(
        question.job, f"file://{folder}/logs", dimensions=dimensions, **options, **question.options()
    )
    expected = site.answer(question)
    assert lines_of(result, question, site) == expected.rows, question
    assert result.lines._asdict() == expected.lines, question
    return result


@pytest.mark.parametrize(
    ("family", "seed"), [(family, seed) for family, seeds in FAMILIES.items() for seed in range(seeds)]
)
def test_drawn_tables(family, seed, tmp_path):
    rng = random.Random(f"table {family} {seed}")
    site = draw_site(rng, family, rng.choice([40, 100]), rng.randint(1, 2))
    for kind in CONDITIONS:
        if kind != "network" or has(site.layout, "address"):
            question = draw_table(rng, site, kind)
            settings = rng.choice([{}, {SPLIT_SIZE: rng.randint(2000, 20_000)}])
            check(site, question, tmp_path, engine="local", settings=settings)
    check(site, question._replace(where=()), tmp_path, engine="local")


@pytest.mark.parametrize("job", ["pv", "uv", "vv", "ip", "visits", "etl", "daily", "pages"])
def test_other_jobs_take_the_same_conditions_and_dimensions(job, tmp_path):
    rng = random.Random(job)
    site = draw_site(rng, "dirty", 100)
    for kind in rng.sample(list(CONDITIONS), 3):
        question = draw_table(rng, site, kind)._replace(job=job, measure="")
        check(site, question._replace(top=0, per="") if job == "etl" else question, tmp_path, engine="local")


@pytest.mark.parametrize("where", [(), ("guid=nobody",)])
def test_the_default_table_and_the_names_of_its_columns(where, tmp_path):
    site = draw_site(random.Random(1), "dirty", 100)
    result = check(site, Question("table", where=where), tmp_path, engine="local")
    assert result.columns == ["views", "visitors"]
    measure = "vv,ip,distinct(path),sum(fee),min(fee),max(fee),avg(fee)"
    result = check(site, Question("table", where=where, measure=measure), tmp_path, engine="local")
    assert result.columns == [
        "visits",
        "addresses",
        "distinct_path",
        "sum_fee",
        "min_fee",
        "max_fee",
        "avg_fee",
    ]


@pytest.mark.parametrize("form", [form for form in web_logs.FORMS if form not in ("common", "elb")])
def test_every_web_layout_answers_as_the_combined_one(form, tmp_path):
    rng = random.Random(form)
    choices = {
        "ip": [web_logs.SHANGHAI, web_logs.GUANGDONG, "8.8.8.8", "8.8.4.4"],
        "at": ["2024-12-29T23:59:59+00:00", "2024-12-30T00:00:00+00:00", "2025-01-01T10:00:00+00:00"],
        "stem": ["/", "/item/7", "/item/70", "/a.css"],
        "query": ["-", "q=a+b&n=2.5", "n=-1&q=%E7%89%9B", "n=10&utm_source=News"],
    }
    views = [{name: rng.choice(values) for name, values in choices.items()} for _ in range(40)]
    names = ["ip", "province", "week", "path", "depth", "browser", "param:q", "param:utm_source", "param:n"]
    has_host = "shop.example" in web_logs.FORMS[form]
    site = Site([web_logs.log("vhost", *views).encode()], COMBINED, names + ["host"] * has_host, ["param:n"])
    log = web_logs.write(tmp_path, web_logs.log(form, *views))
    for kind in rng.sample(list(CONDITIONS), 2):
        question = draw_table(rng, site, kind)
        result = web_logs.local("table", log, dimensions=FUNCTIONS, **question.options())
        assert lines_of(result, question, site) == site.answer(question).rows, question


def check_on_hadoop(site, question, folder, **settings):
    """Functions reach a cluster in a file."""
    declared = (
        f"{each.__name__} = dimension({source!r})({each.__name__})" for each, source in SOURCES.items()
    )
    file = folder / "functions.py"
    file.write_text("\n".join([getsource(own_dimensions), "from pydoop_jobs import dimension", *declared]))
    settings |= {"mapreduce.job.maps": 2, "mapreduce.job.reduces": 3}
    result = check(site, question, folder, engine="hadoop", settings=settings, dimensions=file)
    assert result.counters["org.apache.hadoop.mapreduce.JobCounter"]["TOTAL_LAUNCHED_REDUCES"] >= 3
    return result


@pytest.mark.parametrize(
    ("family", "number", "by", "per"),
    [("dirty", "fee", "week,channel,param:q", "channel"), ("combined", "bytes", "host,device", "")],
)
def test_much_at_once_on_hadoop(family, number, by, per, cluster, in_process, tmp_path):
    rng = random.Random(f"hadoop {family}")
    site = draw_site(rng, family, 400, 2)
    where = ("url!=*item/70*", "user_agent!~(?i)spider|^curl", "ip!=116.228.108.0/22", f"{number}>-0.75")
    measure = f"avg({number}),pv,uv,ip,distinct(browser),sum({number}),min({number}),max({number})"
    question = Question("table", by, where, top=3 * bool(per), measure=measure, per=per)
    rows = site.answer(question).rows
    for each in where:
        assert site.answer(question._replace(where=tuple(set(where) - {each}))).rows != rows, each
    check_on_hadoop(site, question, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", CONDITIONS)
@pytest.mark.parametrize("family", ["dirty", "combined"])
def test_drawn_tables_on_hadoop(family, kind, cluster, in_process, tmp_path):
    rng = random.Random(f"hadoop {family} {kind}")
    site = draw_site(rng, family, 400, 2)
    check_on_hadoop(site, draw_table(rng, site, kind), tmp_path)


@pytest.mark.slow
def test_a_second_job_ranks_within_groups_on_hadoop(cluster, in_process, tmp_path):
    site = draw_site(random.Random(2), "dirty", 400, 2)
    question = Question("table", "path,province", top=2, measure="avg(fee),uv,sum(fee)", per="province")
    assert len(check_on_hadoop(site, question, tmp_path, **{CLIENT_MERGE: 1}).application_ids) == 2
