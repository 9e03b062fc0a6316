"""`pydoop-jobs bench`: the arguments, and the order in which things happen."""

import argparse
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from pydoop_jobs.compiler.planner import plan_jobs
from pydoop_jobs.engines.choice import chosen_hadoop
from pydoop_jobs.errors import InputError, JobError, UsageError
from pydoop_jobs.hadoop_home import Hadoop
from pydoop_jobs.layouts.loading import load_layout
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.model.options import setting
from pydoop_jobs.model.sizes import parse_size
from pydoop_jobs.reading.schema import Expected
from pydoop_jobs.storage.files import OutputFile
from pydoop_jobs.tools.bench import chart, local, machine, results
from pydoop_jobs.tools.bench.cases import NAMES, WITHOUT_INPUT, Case, Rules, is_job
from pydoop_jobs.tools.bench.cluster import ClusterVenue
from pydoop_jobs.tools.bench.contenders import their_job
from pydoop_jobs.tools.bench.logs import Recipe, find_log, make_log
from pydoop_jobs.tools.bench.on_hadoop import HadoopRaces
from pydoop_jobs.tools.bench.race import Race
from pydoop_jobs.tools.bench.rivals.workload import WEB_LAYOUTS
from pydoop_jobs.tools.bench.workloads import Unasked, translate
from pydoop_jobs.tools.generate import LAYOUTS

DEFAULT_SIZE = "500MB"
_EXAMPLES = """examples:
  ./run.sh bench uv province --size 2G --json figures.json --chart figures.svg
  ./run.sh bench uv --layout json --size 1G
  ./run.sh bench table --by week --measure 'pv,uv,sum(fee)' --where 'url=*/item/*'
  ./run.sh bench uv --where 'device!=bot' --agents 20000 --baseline uv
  ./run.sh bench my_job.py /logs/2013-07-21 --against 'hadoop jar their.jar Main {input} {output}'"""


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    jobs, inputs = _jobs_and_inputs(options.words)
    options.pieces = next((files for files in reversed(options.files) if isinstance(files, int)), 1)
    cases = _cases(jobs or ["uv"], options)
    # The user's own job reads what it likes, on either engine.
    web_layout = None if all(case.is_own for case in cases) else _web_layout(options, inputs)
    _check(options, cases, inputs, web_layout)
    if web_layout:
        options.engine = "local"
    json_file = options.json and OutputFile(options.json, "file of figures", re.compile(rb'\{\n "').match)
    chart_file = options.chart and OutputFile(options.chart, "chart", re.compile(rb"<svg").search)

    races: list[Race] = []
    facts = machine.describe()
    with tempfile.TemporaryDirectory(prefix="pydoop-jobs-bench-") as scratch, ExitStack() as stack:
        for race in _races(options, cases, inputs, Path(scratch), stack, facts):
            races.append(race)
            print(results.race_text(race), flush=True)
            # After each race, so that a later failure loses nothing.
            if json_file:
                json_file.write(json.dumps(results.as_data(races, facts), indent=1).encode() + b"\n")
            if chart_file:
                chart_file.write(chart.draw(races).encode())
    print(results.closing_text(races, facts))
    if refused := [
        f"{one.name} ({race.case})" for race in races for one in race.contenders if one.is_disqualified
    ]:
        raise JobError(f"no ratio, since it failed or gave another answer: {', '.join(refused)}")
    return 0


def _jobs_and_inputs(words: list[str]) -> tuple[list[str], list[str]]:
    """After an input, a folder with the name of a built-in job is one more."""
    jobs: list[str] = []
    inputs: list[str] = []
    for word in words:
        is_namesake = inputs and word in NAMES and Path(word).exists()
        (jobs if is_job(word) and not is_namesake else inputs).append(word)
    return jobs, inputs


def _races(
    options: argparse.Namespace,
    cases: list[Case],
    inputs: list[str],
    scratch: Path,
    stack: ExitStack,
    facts: dict[str, str],
) -> Iterator[Race]:
    rules = Rules(
        options.runs,
        options.usual_runs,
        options.floor_runs,
        not options.no_warm_up,
        options.against,
        options.baseline and Case(options.baseline),
        *(dict(given) for given in (options.settings, options.our_settings, options.tuned_settings)),
    )
    on_logs = [case for case in cases if case.job not in WITHOUT_INPUT]
    runs_locally, hadoop = _engines(options.engine, inputs) if on_logs else (False, None)
    if runs_locally and not all(case.is_own for case in on_logs):
        local.check_libraries()
    here = local.LocalRaces(scratch, rules._replace(against=None) if hadoop else rules)
    cluster = HadoopRaces(ClusterVenue(hadoop, scratch, stack), scratch, rules, on_logs) if hadoop else None
    if cluster:
        facts |= cluster.facts

    for case in (case for case in cases if case.job in WITHOUT_INPUT):
        yield here.lookup(options.seed) if case.job == "lookup" else here.startup(options.seed)
    if inputs and cluster and not runs_locally:
        yield from cluster.races(on_logs, cluster.find(inputs))
        return
    for recipe, group in [(None, on_logs)] if inputs else _recipes(options, on_logs):
        log = make_log(recipe, scratch / "input") if recipe else find_log(inputs)
        if runs_locally:
            yield from here.races(group, log)
        stored = cluster.store(log) if cluster else None
        shutil.rmtree(scratch / "input", ignore_errors=True)
        if cluster and stored:
            yield from cluster.races(group, stored)


def _web_layout(options: argparse.Namespace, inputs: list[str]) -> str | None:
    if here := [path for path in inputs if options.engine != "hadoop" or path.startswith("file:")]:
        with suppress(InputError):  # they may be on the cluster
            return find_log(here).web_layout()
    return options.layout if options.layout in WEB_LAYOUTS else None


def _engines(engine: str | None, inputs: list[str]) -> tuple[bool, Hadoop | None]:
    """Whether to run locally, and the Hadoop to run on. By default, wherever the input can be read."""
    hadoop = chosen_hadoop(engine)
    if engine == "hadoop":
        return False, hadoop
    try:
        if inputs:
            find_log(inputs)
    except InputError:
        if not hadoop:
            raise
        return False, hadoop
    return True, hadoop


def _cases(jobs: list[str], options: argparse.Namespace) -> list[Case]:
    measure = ",".join(options.measure) if options.measure else None
    files = ",".join(files for files in options.files if isinstance(files, str)) or None
    cases = []
    for job in jobs:
        if job in WITHOUT_INPUT:
            cases.append(Case(job))
            continue
        case = Case(
            job, None, measure if job == "table" else None, tuple(options.where), options.dimensions, files
        )
        cases += [case._replace(by=by) for by in options.by if job != "report"] or [case]
    return list(dict.fromkeys(cases))


def _recipes(options: argparse.Namespace, cases: list[Case]) -> Iterator[tuple[Recipe, list[Case]]]:
    """Each made-up input, with the cases that share it."""
    sizes = [None] if options.lines else [parse_size(size) for size in options.size or [DEFAULT_SIZE]]
    ads = [case for case in cases if case.job == "ad-age"]
    others = [case for case in cases if case not in ads]
    for size in sizes:
        for layout, group in (options.layout or "track2013", others), ("ads", ads):
            if group:
                shape = options.days, options.broken, options.agents, options.pieces, options.gzip
                yield Recipe(size, options.lines, options.seed, layout, *shape), group


def _check(options: argparse.Namespace, cases: list[Case], inputs: list[str], web_layout: str | None) -> None:
    """Mistakes are found before minutes go into making the input."""
    shapes_input = options.size or options.lines or options.layout or options.gzip or options.broken
    if inputs and (shapes_input or options.agents or options.pieces > 1 or options.days > 1):
        raise UsageError(f"{inputs[0]!r} is no job, so it is an INPUT, which leaves no made-up log to shape")
    if inputs and all(case.job in WITHOUT_INPUT for case in cases):
        raise UsageError(f"{cases[0].job} takes no INPUT")
    for name in "by", "measure", "where":
        if getattr(options, name) and not any(getattr(case, name) for case in cases):
            raise UsageError(f"{cases[0].job} takes no --{name}")
    if options.size and options.lines:
        raise UsageError("give either --size or --lines")
    if not all(map(parse_size, options.size)):
        raise UsageError("--size must be more than 0")
    if options.against:
        if len(cases) > 1 or cases[0].job in WITHOUT_INPUT:
            raise UsageError("--against needs the one job of ours that gives the same answer")
        their_job(options.against, [], "")
    if web_layout and options.engine == "hadoop":
        raise UsageError(
            f"the Java rivals read only the track log; time a {web_layout} log with --engine local"
        )
    has_own_rival = options.against or options.baseline
    for case in cases:
        if case.job not in WITHOUT_INPUT:
            _check_case(case, web_layout, needs_libraries=not has_own_rival and options.engine != "hadoop")


def _check_case(case: Case, web_layout: str | None, needs_libraries: bool) -> None:
    for file in filter(None, (case.job if case.is_own else None, case.functions)):
        if not Path(file).is_file():
            raise UsageError(f"there is no file {file}")
    if case.job != "ad-age" and not (case.is_own or case.functions or web_layout):
        job = JOBS.get(case.job, JOBS["pv"])  # which has the conditions that report has
        plan_jobs(case.job, [job], Expected((load_layout("track"),)), case.options())
    if needs_libraries and not case.is_own:
        try:
            translate(case, web_layout)
        except Unasked as lacking:
            raise UsageError(
                f"the rivals do not have {lacking}. Time it beside a plain job of ours with --baseline JOB, "
                "or beside your own with --against"
            ) from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pydoop-jobs bench",
        usage="%(prog)s [JOB ...] [INPUT ...] [OPTION ...]",
        description="Time our jobs beside Polars, DuckDB and ClickHouse here, and beside Java on Hadoop.\n"
        "A rival whose answer differs from ours gets no ratio, and the status is then 1.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "words",
        metavar="JOB",
        nargs="*",
        help=f"{', '.join(NAMES)} or FILE.py; default uv. Any INPUT follows",
    )
    add("--engine", choices=("local", "hadoop"), help="default: local, and also hadoop on a cluster's client")
    add(
        "--by",
        metavar="DIM[,DIM...]",
        action="append",
        default=[],
        help="repeat it to time several groupings",
    )
    add("--measure", metavar="NAME[,NAME...]", action="append", help="for table")
    add("--where", metavar="CONDITION", action="append", default=[], help="the config file's are left out")
    add("--dimensions", metavar="FILE.py", help="your own functions, for --by, --where and --measure")
    add(
        "--files",
        metavar="FILE[,FILE...]",
        action="append",
        default=[],
        type=lambda text: _positive(text) if text.isdecimal() else text,
        help="modules and data that your job needs; a number divides the made-up log into that many files",
    )
    add(
        "--baseline",
        metavar="JOB",
        choices=JOBS,
        help="also time this plain job of ours, to see what yours adds",
    )
    add(
        "--against", metavar="COMMAND", help="your own job, with {input} and {output}; it writes part-* files"
    )
    add("--json", metavar="FILE", help="also write every figure here")
    add("--chart", metavar="FILE", help="also draw the times as SVG")

    add = parser.add_argument_group(
        "the made-up log, when there is no INPUT; it is kept under $TMPDIR"
    ).add_argument
    add(
        "--size", action="append", default=[], help=f"default {DEFAULT_SIZE}; repeat it to see how time grows"
    )
    add("--lines", metavar="N", type=_positive, help="exactly N lines, in place of --size")
    add("--seed", metavar="N", type=int, default=0, help="default 0")
    add("--days", metavar="N", type=_positive, default=1, help="default 1")
    add(
        "--broken",
        metavar="PERCENT",
        type=float,
        default=0,
        help="faulty lines, which only ours and Java handle",
    )
    add(
        "--layout",
        choices=LAYOUTS,
        help="as for generate; combined and json are timed locally",
    )
    add("--agents", metavar="N", type=_positive, help="N different user agents, as for generate")
    add("--tabs", action="store_const", dest="layout", const="track2015", help="the 85-field tab layout")
    add("--gzip", action="store_true", help="compress it; --size is that of the text")

    add = parser.add_argument_group("runs").add_argument
    add("--runs", metavar="N", type=_positive, help="default 5 locally and 3 on Hadoop")
    add(
        "--usual-runs",
        metavar="N",
        type=_count,
        help="of usual Java, and of report's tables one by one; 0 skips",
    )
    add("--floor-runs", metavar="N", type=_count, help="of the floors; default 1 on Hadoop; 0 skips")
    add("--no-warm-up", action="store_true", help="for a quick look, not for figures")

    add = parser.add_argument_group("Hadoop settings").add_argument
    for flag, name, whose in (
        ("-D", "settings", "our jobs and all the Java ones"),
        ("--our-D", "our_settings", "our jobs; tuned Java takes over those that suit any job"),
        ("--tuned-D", "tuned_settings", "tuned Java alone"),
    ):
        add(
            flag,
            metavar="KEY=VALUE",
            dest=name,
            action="append",
            default=[],
            type=setting,
            help=f"for {whose}",
        )
    return parser


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, found {text!r}")
    return int(text)


def _positive(text: str) -> int:
    if not _count(text):
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)
