"""Applies a run's options to a job, and refuses what can be no question."""

import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from pydoop_jobs.compiler.vocabulary import is_own_column, parts_of
from pydoop_jobs.errors import UsageError
from pydoop_jobs.layouts.layout import Layout, name_key
from pydoop_jobs.model.catalog import VARIANTS, measures_named
from pydoop_jobs.model.filters import Filter, option_filters, parse_filter
from pydoop_jobs.model.functions import Function, with_their_sources
from pydoop_jobs.model.job import Job
from pydoop_jobs.model.measures import Measure, rows
from pydoop_jobs.model.names import Name, as_name, made_from
from pydoop_jobs.model.options import Options, PathName, as_list
from pydoop_jobs.model.question import Heading, Question

_MOST_MEASURES = 32


def parse(job: Job, layouts: tuple[Layout, ...], options: Options) -> Question:
    job = _with_measures(
        job, job._replace(measure=options["measure"]).measures if "measure" in options else None
    )
    job = job._replace(top=options.get("top", job.top))
    grouping = _grouping(options.get("by", job.by))
    by = tuple(part for name in grouping for part in _result_columns(layouts, name))
    texts = tuple(name.text for name in by)
    # A built-in job's own conditions are not the user's to hear of.
    own = (parse_filter(text)._replace(text="" if job.summary else text) for text in as_list(job.where))
    given = (*own, *option_filters(options))
    _check_measures(job, by, "top" in options)
    if "client_address" in (name_key(name.text) for name in (*by, *(each.name for each in given))):
        raise UsageError("client_address can only be counted; group and filter by the address as logged")
    keys = list(map(name_key, texts))
    if len(set(keys)) < len(keys):
        raise UsageError(f"--by names {max(keys, key=keys.count)} twice")
    requires = tuple(map(as_name, _listed(job.requires)))
    inputs = (name for measure in job.measures for name, _ in measure.inputs)
    declared = (*_listed(job.dimensions), *_listed(options.get("dimensions", ())))
    if not all(isinstance(each, Function) for each in declared):
        raise UsageError("dimensions must be functions that are marked with @dimension")
    question = Question(
        by,
        job.measures,
        tuple(_read(each, layouts, options) for each in given),
        requires,
        _heading(texts, job.measures),
        min(job.top, sys.maxsize),
        dict(job.fields_by_layout),
        job.marks,
        per=_places_of(_grouping(options.get("per", job.per)), keys, layouts, job.top),
        functions=_functions((*grouping, *requires, *inputs, *map(as_name, (*_listed(job.by), *declared)))),
    )
    return _with_labels(question, layouts[0], options["names"]) if "names" in options else question


def ip_table_for(options: Options) -> str:
    from pydoop_jobs.ip_table import range_table_path

    return str(range_table_path(as_list(options.get("ip_db", []))))


def _with_measures(job: Job, given: Sequence[Any] | None) -> Job:
    if given is not None and job.name != "table":
        variants = VARIANTS.get(job.name, {})
        if len(given) != 1 or given[0] not in variants:
            choices = ", ".join(variants) or "nothing, as it has only one. `table` takes any"
            raise UsageError(f"--measure for {job.name} can be: {choices}")
        return variants[given[0]]
    listed = job.measures if given is None else given
    if job.measure == rows():
        return job
    parsed = (measures_named([each]) if isinstance(each, str) else [each] for each in listed)
    return job._replace(measure=list(chain.from_iterable(parsed)))


def _read(wanted: Filter, layouts: tuple[Layout, ...], options: Options) -> Filter:
    if not made_from(name_key(wanted.name.text)) or all(is_own_column(each, wanted.name) for each in layouts):
        return wanted
    from pydoop_jobs.compiler.readings import with_reading

    return with_reading(wanted, layouts[0], lambda: ip_table_for(options))


def _places_of(per: list[Name], keys: list[str], layouts: tuple[Layout, ...], top: int) -> tuple[int, ...]:
    wanted = dict.fromkeys(name_key(part.text) for name in per for part in _result_columns(layouts, name))
    if wanted and not top:
        raise UsageError("--per says within what --top is taken, so give --top N too")
    if wanted and not set(wanted) < set(keys):
        raise UsageError(f"--per {','.join(wanted)} must be some of the dimensions in --by, and not all")
    return tuple(map(keys.index, wanted))


def _functions(names: Iterable[Name]) -> dict[str, Function]:
    """Copies, since what a run remembers of a function's answers goes by its identity."""
    found = with_their_sources(name.function for name in names if name.function)
    return {key: Function(each.name, each.source, each.apply) for key, each in found.items()}


def _listed(names: Any) -> list[Any]:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _grouping(given: object) -> list[Name]:
    listed = _listed(given)
    if any(each is None or (callable(each) and not isinstance(each, Function)) for each in listed):
        raise UsageError('a dimension is a name, or a function that is marked as in @dimension("path")')
    names = map(as_name, listed)
    by = [name._replace(text=text.strip()) for name in names for text in name.text.split(",")]
    return [] if by == [Name("none")] else by


def _result_columns(layouts: tuple[Layout, ...], name: Name) -> list[Name]:
    """A role gives its own columns. Where a header will name them, one of one value keeps its name."""
    layout, parts = layouts[0], parts_of(layouts[0], name.text)
    is_one_value = len(parts) <= 1 and layout.is_table
    is_time = name_key(name.text) == "time" and (layouts[-1].is_table or layout.is_web)
    if is_one_value or is_time or is_own_column(layout, name) or parts == (name.text,):
        return [name]
    return list(map(Name, parts))


def _check_measures(job: Job, by: tuple[Name, ...], is_top_given: bool) -> None:
    are_figures = job.measures and all(isinstance(each, Measure) and each.columns for each in job.measures)
    if not are_figures and job.measure != rows():
        raise UsageError(f"the measure of {job.name} must be count() or the like, a list of those, or rows()")
    if len(job.measures) > _MOST_MEASURES:
        raise UsageError(f"a job may have {_MOST_MEASURES} measures at most")
    if job.top < 0 or (job.top == 0 and is_top_given):
        raise UsageError("--top needs a number of groups, 1 or more")
    if not job.measures and (job.top or not by):
        raise UsageError(f"{job.name} lists rows and counts nothing, so --top and --by none do not apply")


def _heading(texts: tuple[str, ...], measures: tuple[Measure, ...]) -> Heading:
    names = list(texts)
    for measure in measures:
        for column in measure.columns:
            name = f"{column}_{measure.suffix}" if column in names else column
            if name in names:
                raise UsageError(f"the result would have two columns named {name}: give the measure a name")
            names.append(name)
    return Heading(
        texts, tuple(names[len(texts) :]), bytes(each.kind for each in measures for _ in each.columns)
    )


def _with_labels(question: Question, layout: Layout, path: PathName) -> Question:
    from pydoop_jobs.reading.labels import read_labels

    if not question.by:
        raise UsageError("--names labels a dimension, and this job is grouped by none")
    cities = [name for name in question.by if "city_id" in map(name_key, parts_of(layout, name.text))]
    labels = read_labels(Path(path), bool(cities), "city_id" if cities else question.by[0].text)
    return question._replace(labels=((cities or question.by)[0].text, tuple(labels.items())))
