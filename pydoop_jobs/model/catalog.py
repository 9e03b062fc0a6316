"""The built-in jobs."""

import re
from collections.abc import Iterable, Iterator

from pydoop_jobs.errors import UsageError
from pydoop_jobs.model.job import ANY_OR_CSV, Job
from pydoop_jobs.model.measures import (
    VISITS,
    Measure,
    average,
    count,
    distinct,
    maximum,
    minimum,
    rows,
    total,
)
from pydoop_jobs.model.names import TIME, Name, as_name, role

_DAY, _ADDRESS = role("day"), role("address")
_URL = Name("url", is_role=True, is_optional=True)
# How much of a line of the track log the Java jobs ask for.
_ALL_FIELDS, _UP_TO_THE_ADDRESS = (("track", 36),), (("track", 14),)
_PURCHASES = "Approved_Conversion"
# A spreadsheet's row of totals would double the figures.
_BOUGHT = [f"{_PURCHASES}>=1", "col0!=Total,TOTAL,total,Totals,Grand Total,Sum,合计,总计"]

_JOBS = [
    Job("pv", measure=count("views"), summary="page views", example="pv logs/ --by day,platform"),
    Job(
        "uv",
        by=[role("area")],
        measure=distinct(role("visitor"), "visitors"),
        requires=[_URL],
        fields_by_layout=_ALL_FIELDS,
        summary="unique visitors by city id",
        example="uv /logs/2013-07-21 -o /out/uv",
    ),
    Job(
        "province",
        by=["province"],
        measure=count("views"),
        fields_by_layout=_UP_TO_THE_ADDRESS,
        marks=(("province", _ADDRESS, "+"),),
        summary="views by the province of the address",
        example="province logs/ --top 10",
    ),
    Job(
        "pages", by=["page_id"], measure=count("views"), summary="views by topic page", example="pages logs/"
    ),
    Job(
        "etl",
        by=[_ADDRESS, role("url"), "page_id", "country", "province", "city"],
        measure=rows(),
        fields_by_layout=_UP_TO_THE_ADDRESS,
        summary="a cleaned extract, one line a view",
        example="etl /logs/2013-07-21 -o /warehouse/views --format parquet",
    ),
    Job(
        "vv",
        by=[_DAY],
        measure=distinct(role("visit"), "visits"),
        requires=[_URL],
        fields_by_layout=_ALL_FIELDS,
        summary="visits by day",
        example="vv logs/ --from 2013-07-01 --to 2013-07-31",
    ),
    Job(
        "ip",
        by=[_DAY],
        measure=distinct("client_address", "addresses"),
        requires=[_URL],
        fields_by_layout=_ALL_FIELDS,
        summary="distinct client addresses by day",
        example="ip logs/ --where country!=中国",
    ),
    Job(
        "daily",
        by=[_DAY],
        measure=count("lines"),
        requires=[TIME],
        layout=ANY_OR_CSV,
        summary="lines by day, in a log or a CSV file",
        example="daily visits.csv --date-format %d-%m-%Y",
    ),
    Job(
        "visits",
        by=[_DAY],
        measure=VISITS,
        requires=[_URL, TIME],
        fields_by_layout=_ALL_FIELDS,
        summary="visits, views, bounces and seconds by day",
        example="visits logs/ --by platform",
    ),
    Job(
        "ad-age",
        by=["age"],
        measure=count("rows"),
        where=_BOUGHT,
        layout="csv",
        summary="ads that led to a purchase, by age group",
        example="ad-age conversions.csv --measure purchases",
    ),
]
JOBS = {job.name: job for job in _JOBS}
_AS_MEASURES = {
    job.name: job.measures[0]._replace(
        requires=tuple(map(as_name, job.requires)), fields_by_layout=job.fields_by_layout
    )
    for job in map(JOBS.__getitem__, ("pv", "uv", "vv", "ip"))
}
_OF_A_COLUMN = {"distinct": distinct, "sum": total, "avg": average, "min": minimum, "max": maximum}
JOBS["table"] = Job(
    "table",
    measure=[_AS_MEASURES["pv"], _AS_MEASURES["uv"]],
    summary="several measures side by side, from one scan",
    example="table logs/ --by week,param:utm_source --measure 'pv,uv,ip,sum(fee)' --where 'device!=bot'",
)

# What --measure chooses from, in jobs other than `table`.
VARIANTS = {
    "ad-age": {
        "rows": JOBS["ad-age"],
        "purchases": JOBS["ad-age"]._replace(measure=total(_PURCHASES, "purchases")),
        "single": JOBS["ad-age"]._replace(where=[*_BOUGHT, f"{_PURCHASES}<=1"]),
    }
}


def measures_named(texts: Iterable[str]) -> Iterator[Measure]:
    for text in (part.strip() for each in texts for part in re.split(r",(?![^(]*\))", each)):
        found = re.fullmatch(r"(\w+)\s*\(\s*(.*\S)\s*\)", text)
        if text.lower() in _AS_MEASURES:
            yield _AS_MEASURES[text.lower()]
        elif found and (kind := found[1].lower()) in _OF_A_COLUMN:
            measure = _OF_A_COLUMN[kind](found[2], f"{kind}_{found[2]}")
            yield measure._replace(of_no_lines=None) if kind == "sum" else measure
        else:
            raise UsageError(
                f"no measure {text!r}: give {', '.join(_AS_MEASURES)}, distinct(DIM), "
                "sum(COLUMN), avg(COLUMN), min(COLUMN) or max(COLUMN)"
            )
