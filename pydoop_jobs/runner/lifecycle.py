"""Carries out a request from start to end, for the command line and the API alike."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import pairwise

from pydoop_jobs.engines.choice import open_engine
from pydoop_jobs.engines.listener import Listener
from pydoop_jobs.engines.protocol import Engine
from pydoop_jobs.errors import InputError, JobError, UsageError
from pydoop_jobs.mapreduce.keys import PART
from pydoop_jobs.model.options import Options, find_config, with_config
from pydoop_jobs.model.result import Result
from pydoop_jobs.runner.run import Request, Run
from pydoop_jobs.runner.schedule import is_backfill, orders_for, settle_day, summary_path
from pydoop_jobs.runner.summary import Summary
from pydoop_jobs.storage.disk import local_path
from pydoop_jobs.storage.files import OutputFile
from pydoop_jobs.storage.inputs import find_inputs_of_each
from pydoop_jobs.storage.spool import Spool

_HTML = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)


def carry_out(request: Request, inputs: Sequence[str] | None, given: Options, listener: Listener) -> Result:
    """With `inputs` None, the config file may name them. All days are checked before the first is run."""
    given = given.copy()
    with _summary(inputs or [], given) as summary, _failures_explained(), ExitStack() as stack:
        _check(inputs, given)
        inputs, options = with_config(find_config(), inputs or [], given)
        job = stack.enter_context(ExitStack())
        layout = request.prepare(options, job)
        _settle_sample(inputs, options, prints=request.stdout is not None)
        settle_day(options)
        orders = orders_for(inputs, options)
        runs = [Run(layout, order.options, listener) for order in orders]
        summaries, backfill = [summary], None
        if is_backfill(options):
            from pydoop_jobs.runner.backfill import Backfill

            backfill = Backfill(runs, options, summary, stack)
            summaries += backfill.summaries
        _choose_pages(runs, summaries)

        engine = stack.enter_context(open_engine(options, listener))
        summary.facts["engine"] = engine.name
        listener.say(engine.describe())
        _find_inputs(runs, [order.inputs for order in orders], engine, stack)
        if not backfill:
            summary.facts.update(runs[0].facts())
        _spare_the_inputs(runs, summaries)
        if backfill and not options.get("overwrite"):
            backfill.refuse_if_some_are_made()
        _choose_folders(runs)
        if not backfill:
            return _complete(request, runs[0], summary)

        def renew(run: Run) -> None:
            """A job file is loaded again, as its globals may hold the last day's values."""
            with _failures_explained():
                engine.forget_the_last_run()
                job.close()
                request.prepare(run.options, job)

        runs.clear()  # the backfill lets go of each in turn
        return backfill.make(partial(_complete, request), renew, listener)


def refuse(error: UsageError, inputs: Sequence[str], given: Options) -> None:
    """Fail as a run does, for a request that could not even be read."""
    with _summary(inputs, given):
        raise error


def _summary(inputs: Sequence[str], given: Options) -> Summary:
    summary = Summary(summary_path(given))
    summary.refuse_if_among(os.path.realpath(local_path(name)) for name in inputs)
    return summary


def _check(inputs: Sequence[str] | None, given: Options) -> None:
    if unknown := set(given) - set(Options.__annotations__):
        raise UsageError(f"no option {min(unknown)!r}; the options are {', '.join(Options.__annotations__)}")
    if inputs is not None and not inputs:  # a glob that found nothing is not the config's input
        raise InputError("the list of inputs is empty")
    least = given.get("min_lines", 0)
    if not hasattr(least, "__index__") or least < 0:
        raise UsageError("--min-lines needs a whole number, 0 or more")


def _settle_sample(inputs: Sequence[str], options: Options, prints: bool) -> None:
    if prints and not inputs and not {"output", "rejects"} & set(options):
        options["sample"] = True
    if inputs and options.get("sample"):
        raise UsageError("give an INPUT or --sample, not both")
    if not inputs and not options.get("sample"):
        raise UsageError("no INPUT was given; is a variable unset? --sample reads made-up lines instead")


def _choose_pages(runs: list[Run], summaries: list[Summary]) -> None:
    taken = {summary.file.path for summary in summaries if summary.file}
    for run in runs:
        if "html" in run.options:
            run.page = OutputFile(os.fspath(run.options["html"]), "page", _HTML.match)
            if run.page.path in taken:
                raise UsageError("--html and --summary need files of their own")


def _find_inputs(runs: list[Run], names: list[tuple[str, ...]], engine: Engine, stack: ExitStack) -> None:
    """No names stand for the sample."""
    names = names if names[0] else [(runs[0].sample(),)] * len(runs)
    spool, different = stack.enter_context(closing(Spool())), dict.fromkeys(n for own in names for n in own)
    places = {name: spool.locate(name) or engine.locate(name) for name in different}
    found = find_inputs_of_each([tuple(places[name] for name in own) for own in names])
    for run, inputs in zip(runs, found, strict=True):
        run.engine, run.inputs = engine, inputs


def _spare_the_inputs(runs: list[Run], summaries: list[Summary]) -> None:
    real = {file.target for run in runs for file in run.inputs.files}
    for summary in summaries:
        summary.refuse_if_among(real)
    for page in filter(None, (run.page for run in runs)):
        page.refuse_if_among(real)


def _choose_folders(runs: list[Run]) -> None:
    """No day may replace any day's input, for which one file of each folder can stand."""
    every = (file for run in runs for file in run.inputs.files)
    files = list({(f.path.rpartition("/")[0], f.target.rpartition("/")[0]): f for f in every}.values())
    given = [path for run in runs for path in run.choose_folders(files)]
    for paths in (given, [folder.path for run in runs for folder in run.folders.values()]):
        for outer, inner in pairwise(sorted(f"{path}/" for path in paths)):
            if inner.startswith(outer):
                who = "--rejects and -o need" if len(runs) == 1 else "each day's -o and --rejects need"
                raise UsageError(f"{who} folders of their own, neither inside the other: {outer[:-1]}")


def _complete(request: Request, run: Run, summary: Summary) -> Result:
    with _failures_explained(), ExitStack() as stack:
        stack.callback(lambda: summary.facts.update(run.facts()))
        run.open_folders(stack)
        run.plan(request)
        run.execute()
        result = request.deliver(run)
        summary.facts["output"] = run.folders[PART].path if PART in run.folders else None
        return result


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise JobError(f"{error.filename or 'cannot write the result'}: {error.strerror or error}") from error
    except (OverflowError, MemoryError) as error:
        raise JobError(str(error) or "out of memory") from error
