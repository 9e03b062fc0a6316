"""Turns jobs and options into a plan, refusing what cannot work before any task starts."""

import os
from collections.abc import Sequence

from pydoop_jobs.compiler.parsing import ip_table_for, parse
from pydoop_jobs.compiler.stages import SECRET_BYTES, Destination, Origin, Partition, Plan, Script, Stage
from pydoop_jobs.errors import UsageError
from pydoop_jobs.layouts.layout import Syntax
from pydoop_jobs.model.job import Job
from pydoop_jobs.model.options import Options, refuse_options
from pydoop_jobs.model.question import Question
from pydoop_jobs.output.encoders import NULL
from pydoop_jobs.output.formats import FORMATS
from pydoop_jobs.output.own_rows import refuse_unless_names
from pydoop_jobs.reading.schema import Expected

_ONLY_FOR_DECLARED_JOBS = ("by", "top", "per", "measure", "names", "all_requests")


def plan_jobs(
    name: str, jobs: Sequence[Job], expected: Expected, options: Options, script: Script | None = None
) -> Plan:
    """One scan for all the jobs, and a second stage where that could spare the client their groups."""
    questions = tuple(parse(job, expected.layouts, options) for job in jobs)
    destination = _destination(questions, "output" in options)
    stage = Stage(
        name,
        Origin.LINES,
        _partition(questions),
        destination,
        expected,
        os.urandom(SECRET_BYTES),
        questions,
        script,
        keeps_rejects="rejects" in options,
        format=_part_format(options),
        null=_part_null(options),
    )
    if _reads_places(stage) or "ip_db" in options:
        stage = stage._replace(ip_table=ip_table_for(options))
    if destination is Destination.PARTS_IF_WHOLE or any(question.top for question in questions):
        return [stage, stage._replace(origin=Origin.GROUPS, partition=Partition.GROUP)]
    return [stage]


def plan_script(
    script: Script, has_reducer: bool, columns: tuple[str, ...], expected: Expected, options: Options
) -> Plan:
    refuse_options(options, _ONLY_FOR_DECLARED_JOBS, "a file of Pydoop classes")
    if options.get("format", "tsv") != "tsv":
        refuse_unless_names(columns)
    if not (expected.shown or {"layout", "log_format"} & set(options)):
        options = options | {"standing": []}  # text that is no log has none of their columns
    question = parse(Job(script.path), expected.layouts, options)._replace(measures=())
    stage = Stage(
        script.path,
        Origin.LINES,
        Partition.KEY if has_reducer else Partition.NONE,
        Destination.PARTS,
        expected,
        os.urandom(SECRET_BYTES),
        (question,) if question.filters else (),
        script,
        has_classes=True,
        columns=columns,
        ip_table=ip_table_for(options),
        keeps_rejects="rejects" in options,
        format=_part_format(options),
        null=_part_null(options),
    )
    if stage.questions:
        _reads_places(stage)  # for a mistyped name
    return [stage]


def _partition(questions: tuple[Question, ...]) -> Partition:
    if not questions[0].measures:
        return Partition.NONE
    return Partition.PAIR if any(question.needs_pairs for question in questions) else Partition.GROUP


def _destination(questions: tuple[Question, ...], has_output: bool) -> Destination:
    first, *others = questions
    if not first.measures:
        return Destination.PARTS
    is_only_sorted = first.by and not first.top and not others
    return Destination.PARTS_IF_WHOLE if has_output and is_only_sorted else Destination.CLIENT


def _part_format(options: Options) -> str:
    form = options.get("format", "tsv")
    if form not in FORMATS:
        raise UsageError(f"--format can be: {', '.join(FORMATS)}")
    if form == "parquet" and "output" not in options:
        raise UsageError("--format parquet needs -o DIR")
    return form if "output" in options else "tsv"


def null_text(options: Options) -> bytes:
    null = os.fsencode(str(options["null"])) if "null" in options else NULL
    if null.translate(None, b'\t\r\n,"') != null or null != null.decode(errors="replace").encode():
        raise UsageError("--null must be text with no tab, line end, comma or quote")
    if "null" in options and options.get("format") == "parquet":
        raise UsageError("--null does not apply to Parquet, which has real NULLs")
    return null


def _part_null(options: Options) -> bytes:
    """Parts that the client is to read again keep the usual one."""
    null = null_text(options)
    return null if "output" in options else NULL


def _reads_places(stage: Stage) -> bool:
    """Also finds mistyped names, where the columns are known. A header may turn out to have an address."""
    layouts = [
        layout._replace(columns=("address",)) if layout.is_table else layout for layout in stage.layouts
    ]
    if (shown := stage.expected.shown) and shown.header:  # which may name more columns
        layouts[0] = shown
    bindings = list(map(stage.bind, layouts))
    is_open = any(
        layout.is_table or layout.syntax is Syntax.W3C for layout in stage.layouts[:1] + stage.layouts[-1:]
    )
    if not is_open:
        bindings[0].refuse_if_unanswerable(UsageError)
    return any(binding.reads_places for binding in bindings)
