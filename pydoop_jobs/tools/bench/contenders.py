"""The contenders that are the same on both engines: ours, and the user's own job."""

import re
import shlex
from collections.abc import Mapping, Sequence

from pydoop_jobs.errors import UsageError
from pydoop_jobs.report.tables import TABLES
from pydoop_jobs.tools.bench.cases import Case, Rules, or_else
from pydoop_jobs.tools.bench.process import OUR_COMMAND, CommandLine
from pydoop_jobs.tools.bench.race import OURS, Contender

YOURS = "your job"
ONE_BY_ONE = "its tables one by one"


def fixed(name: str, command: CommandLine, runs: int, is_floor: bool = False) -> Contender:
    return Contender(name, lambda: [command], runs, is_floor)


def our_job(arguments: Sequence[str], inputs: Sequence[str], output: str, *options: str) -> CommandLine:
    return CommandLine([*OUR_COMMAND, *arguments, *inputs, "-o", output, "--skip-standing", *options])


def line_up(
    case: Case,
    inputs: Sequence[str],
    output: str,
    options: Sequence[str],
    rivals: Sequence[Contender],
    rules: Rules,
    runs: int,
    one_by_one_runs: int,
) -> list[Contender]:
    """Ours with these `options`, the engine's `rivals`, and those that race on either engine."""
    contenders = [fixed(OURS, our_job(case.arguments(), inputs, output, *options), runs), *rivals]
    if case.job == "report":
        _, *given = case.arguments()
        tables = [
            our_job([*one.command(), *given], inputs, f"{output}/{name}", *options)
            for name, one in TABLES.items()
        ]
        contenders.append(Contender(ONE_BY_ONE, lambda: tables, or_else(rules.usual_runs, one_by_one_runs)))
    if rules.against:
        contenders.append(fixed(YOURS, their_job(rules.against, inputs, output), runs))
    if plain := rules.baseline:  # as a floor, since its answer is another
        command = our_job(plain.arguments(), inputs, output, *options)
        contenders.append(fixed(f"plain {plain}", command, runs, is_floor=True))
    return contenders


def defines(settings: Mapping[str, str]) -> list[str]:
    return [word for key, value in settings.items() for word in ("-D", f"{key}={value}")]


def their_job(template: str, inputs: Sequence[str], output: str) -> CommandLine:
    """No shell runs it, and paths go in after it is split into words, so a path is never read as code."""
    try:
        words = shlex.split(template)
    except ValueError as error:
        raise UsageError(f"cannot read the --against command: {error}") from None
    if "{input}" not in template or "{output}" not in template:
        raise UsageError("the --against command needs both {input} and {output}")
    paths = {"{input}": ",".join(inputs), "{output}": output}
    placeholder = re.compile("{input}|{output}")
    if any(placeholder.search(word) and re.search(r"[\s;|&<>`$]", word) for word in words):
        raise UsageError(
            "in --against, {input} and {output} cannot stand inside a script; "
            """pass them to it as arguments: sh -c 'job "$1" "$2"' - {input} {output}"""
        )
    return CommandLine([placeholder.sub(lambda found: paths[found[0]], word) for word in words])
