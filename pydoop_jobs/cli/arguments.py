"""The arguments that jobs take on the command line."""

import argparse
from contextlib import suppress
from functools import partial
from typing import NoReturn, cast

from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.model.options import Options, setting
from pydoop_jobs.output.formats import FORMATS


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str, example: str) -> None:
        super().__init__(
            prog=f"pydoop-jobs {name}",
            usage="%(prog)s [INPUT ...] [OPTION ...]",
            description=description,
            epilog=f"example:\n  ./run.sh {example}",
            formatter_class=partial(argparse.HelpFormatter, width=80),
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )

    def format_help(self) -> str:
        """Only now with the terminal's width: asking for that loads three compression libraries."""
        self.formatter_class = argparse.RawDescriptionHelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See {self.prog} --help")

    def inputs_and_options(self, argv: list[str]) -> tuple[list[str], Options]:
        try:
            options = vars(self.parse_intermixed_args(argv))
        except UsageError as error:
            raise refusal(str(error), argv) from None
        if "settings" in options:
            options["settings"] = dict(options["settings"])
        return options.pop("inputs", []), cast(Options, options)

    def add_result_options(self) -> None:
        add = self.add_argument_group("the result").add_argument
        add(
            "--by",
            metavar="DIM[,DIM...]",
            action="append",
            help="group by these instead; `none` for one total",
        )
        add("--top", metavar="N", type=int, help="only the N largest groups")
        add("--per", metavar="DIM[,DIM...]", action="append", help="take the --top within each of these")
        add(
            "--measure",
            metavar="NAME[,NAME...]",
            action="append",
            help="for table: pv, uv, vv, ip, distinct(DIM), and sum, avg, min or max(COLUMN); "
            "for ad-age: rows, purchases or single",
        )
        add("--names", metavar="FILE", help="label city ids (or the first dimension) from a two-column table")
        add("--format", choices=FORMATS, help="default: tsv, or a table on a terminal")

    def add_scan_options(self) -> None:
        self.add_argument(
            "inputs",
            metavar="INPUT",
            nargs="*",
            help="a file, folder or glob, which may hold {day}; - for stdin",
        )
        add = self.add_argument_group("which lines").add_argument
        add(
            "--where",
            metavar="DIM=VALUE",
            action="append",
            help="also DIM=A,B and DIM!=*TEXT* and DIM~REGEX and ip=10.0.0.0/8 and DIM>=9.5",
        )
        add(
            "--skip-standing",
            dest="standing",
            action="store_const",
            const=(),
            help="leave out the conditions of the config file",
        )
        add("--dimensions", metavar="FILE.py", help="your own functions, for --by, --where and --measure")
        add("--from", metavar="DAY", dest="from_day", help="the first day to count")
        add("--to", metavar="DAY", dest="to_day", help="the last day to count")
        add("--all-requests", action="store_true", help="in a web server's log, count static files too")
        add = self.add_argument_group("reading").add_argument
        add(
            "--layout",
            metavar="NAME|FILE",
            help="track, combined (nginx, Apache), w3c, alb, json, csv, or your own TOML file; "
            "default: what the files show",
        )
        add(
            "--log-format",
            metavar="FORMAT",
            help="nginx's log_format or Apache's LogFormat, as in its config",
        )
        add(
            "--encoding",
            metavar="NAME",
            help="of the input and its percent-escapes, such as gbk; default UTF-8",
        )
        add("--timezone", metavar="ZONE", help="convert times that carry a zone, such as to Asia/Shanghai")
        add("--date-format", metavar="FORMAT", help="such as %%d-%%m-%%Y, where the dates leave it open")
        add(
            "--ip-db", metavar="FILE", action="append", help="an ip2region xdb file to use for its IP version"
        )
        add(
            "--max-rejected",
            metavar="PERCENT",
            type=_percent,
            help="accept input with this share of its lines, or of a column's values, rejected",
        )
        add("--sample", action="store_true", help="read the built-in sample of made-up lines, not an INPUT")
        add(
            "--min-lines",
            metavar="N",
            type=int,
            help="refuse an input with fewer lines within --from and --to, and replace nothing",
        )
        add(
            "--day",
            metavar="DAY[..DAY]",
            help="what {day}, {day+1} or {day:%%Y%%m%%d} stands for in paths, --from and --to; also "
            "yesterday or today-2. A range is read in one run or, if -o holds {day}, gives one result a day",
        )
        add = self.add_argument_group("writing").add_argument
        add("-o", "--output", metavar="DIR", help="write part files and _SUCCESS here, not lines to stdout")
        add(
            "--overwrite",
            action="store_true",
            help="replace an earlier job's DIR once the new one is complete",
        )
        add("--null", metavar="TEXT", help="what a missing value prints as, such as '\\N'; default -")
        add("--rejects", metavar="DIR", help="keep every rejected line here")
        add("--summary", metavar="FILE", help="write the counters, inputs and application id as JSON")
        add("--quiet", action="store_true", help="print no messages but errors")
        self.add_engine_options()

    def add_engine_options(self) -> None:
        add = self.add_argument_group("running").add_argument
        add("--engine", choices=("local", "hadoop"), help="default: hadoop on a client of a YARN cluster")
        add("--memory", metavar="SIZE", help="the local engine's bound; default 1G")
        add("--queue", metavar="NAME", help="the YARN queue")
        add(
            "-D",
            metavar="KEY=VALUE",
            dest="settings",
            action="append",
            type=setting,
            help="a Hadoop setting",
        )
        add("--files", metavar="FILE[,FILE...]", action="append", help="modules and data that your job needs")
        add("--task-python", metavar="PATH", help="use the workers' own Python instead of shipping this one")
        add("--task-archive", metavar="FILE", help="ship this packed environment instead")


def parser_for(name: str) -> Parser:
    if name == "report":
        from pydoop_jobs.report.labels import LANGUAGES

        parser = Parser(
            name, "Every figure from one scan.", "report /logs/2013-07-21 -o /out/report --html day.html"
        )
        parser.add_argument("--html", metavar="FILE", help="also write the page to this local file")
        parser.add_argument("--lang", choices=LANGUAGES, help="the language of the page; default en")
    else:
        job = JOBS.get(name)
        parser = Parser(
            name, job.summary if job else "a job of your own", job.example if job else f"{name} logs/"
        )
        parser.add_result_options()
    parser.add_scan_options()
    return parser


def refusal(message: str, argv: list[str]) -> UsageError:
    """Also noted in the command's summary, where a mistyped flag must not leave yesterday's success."""
    from pydoop_jobs.runner.lifecycle import refuse

    parser, error = Parser("", "", ""), UsageError(message)
    for flag in ("--summary", "--day"):
        parser.add_argument(flag, nargs="?", const="")
    with suppress(JobError):
        known, others = parser.parse_known_args([word for word in argv if word not in ("-h", "--help")])
        refuse(error, others, cast(Options, vars(known)))
    return error


def _percent(text: str) -> float:
    if not 0 <= (percent := float(text.removesuffix("%"))) <= 100:
        raise argparse.ArgumentTypeError("expected a number from 0 to 100")
    return percent
