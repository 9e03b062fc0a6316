"""Puts a case in the terms that the libraries' programs know, or says what they lack."""

import re
from decimal import Decimal
from ipaddress import IPv4Network

from fastparse.decimals import read_decimal
from pydoop_jobs.compiler.parsing import parse
from pydoop_jobs.layouts.loading import load_layout
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.model.filters import Choice, Filter, Numbers, Pattern
from pydoop_jobs.model.measures import Measure
from pydoop_jobs.model.names import PARAMETER
from pydoop_jobs.report.tables import TABLES
from pydoop_jobs.tools.bench.cases import Case, track_columns
from pydoop_jobs.tools.bench.ip_files import ip_files
from pydoop_jobs.tools.bench.logs import Log
from pydoop_jobs.tools.bench.rivals.workload import (
    DERIVED,
    IP,
    PARAM,
    PLACES_KEPT,
    WEB_DIMENSIONS,
    WEB_JOBS,
    Breakdown,
    Condition,
    Figure,
    Workload,
)


class Unasked(Exception):
    """Its message names what the libraries' programs do not have."""


def workload(case: Case, log: Log, output: str) -> Workload:
    web_layout = None if case.is_own else log.web_layout()
    tables, conditions = translate(case, web_layout)
    work = Workload(log.files, str(ip_files()), output, tables, conditions, web_layout)
    if web_layout:
        return work
    head = log.text().head
    first = next(iter(head.splitlines()), b"").decode(errors="replace")
    separator = "\x01" if "\x01" in first else "\t" if "\t" in first else ","
    is_csv = separator == ","
    return work._replace(
        separator=separator,
        line_end="\r" if b"\r" in head and b"\n" not in head else "\n",
        has_header=not first[:1].isdigit() if is_csv else first.split(separator)[1] == "url",
        time="col0" if is_csv else _column("time"),
    )


def translate(case: Case, web_layout: str | None) -> tuple[list[Breakdown], list[Condition]]:
    if case.is_own or case.functions:
        raise Unasked(case.functions or case.job)
    if web_layout:
        by = case.dimensions(of_web_log=True)
        jobs = {case.job}.difference(WEB_JOBS)
        if lacking := [*jobs, *case.where, *(name for name in by if name not in WEB_DIMENSIONS)]:
            raise Unasked(f"{lacking[0]} on a {web_layout} log")
        return [Breakdown("", case.job, by)], []
    if (case.by and case.job == "etl") or ((case.by or case.where) and case.job == "ad-age"):
        raise Unasked(str(case))
    if case.job == "ad-age":
        return [Breakdown("", case.job, [])], []

    # A report's conditions are those of any of its tables.
    question = parse(JOBS.get(case.job, JOBS["pv"]), (load_layout("track"),), case.options())
    conditions = list(map(_condition, question.filters))
    if case.job == "report":
        return [
            Breakdown(name, one.job_name, Case(one.job_name, one.by).dimensions(), one.top)
            for name, one in TABLES.items()
        ], conditions
    figures = tuple(map(_figure, question.measures)) if case.job == "table" else ()
    return [Breakdown("", case.job, [_column(name.text) for name in question.by], None, figures)], conditions


def _column(name: str) -> str:
    if name.startswith(PARAMETER) and re.fullmatch(r"\w+", key := name.removeprefix(PARAMETER), re.ASCII):
        return PARAM + key
    columns = track_columns(name)
    if len(columns) != 1 or not (columns[0] in DERIVED or columns[0][3:].isdigit()):
        raise Unasked(name)
    return columns[0]


def _figure(measure: Measure) -> Figure:
    if not measure.inputs:
        return Figure("count")
    [(source, _)] = measure.inputs
    column = IP if source.text == "client_address" else _column(source.text)
    return Figure(measure.suffix, column, needs_url=bool(measure.requires))


def _condition(wanted: Filter) -> Condition:
    column = _column(wanted.name.text)
    test = wanted.derived if isinstance(wanted.derived, Choice) else wanted.test
    condition = Condition(column, wanted.is_negated)
    # They name a week, and decode a path, only once the lines are grouped.
    if column == "week" or (column == "path" and not wanted.text.isascii()):
        raise Unasked(wanted.text)
    try:
        if isinstance(test, Pattern):
            return condition._replace(regex=test.pattern.decode())
        if isinstance(test, Numbers):
            return condition._replace(
                least=_bound(test.least, "ROUND_CEILING"), greatest=_bound(test.greatest, "ROUND_FLOOR")
            )
        if isinstance(test, Choice):
            values = sorted(value.decode() for value in test.values)
            networks = [value for value in values if column == IP and "/" in value]
            return condition._replace(
                values=[value for value in values if value not in ("-", *networks)],
                takes_missing="-" in values,
                wildcards=[[piece.decode() for piece in pieces] for pieces in sorted(test.wildcards)],
                networks=[_ends(IPv4Network(network, strict=False)) for network in networks],
            )
    except ValueError:  # IPv6, or bytes that are not UTF-8
        pass
    raise Unasked(wanted.text)


def _ends(network: IPv4Network) -> tuple[int, int]:
    return int(network[0]), int(network[-1])


def _bound(units: int, rounding: str) -> str | None:
    """None where it is beyond the libraries' decimals."""
    number = Decimal(units) / (read_decimal(b"1") or 1)
    return str(number.quantize(Decimal(10) ** -PLACES_KEPT, rounding)) if abs(number) < 10**12 else None
