"""What the benchmark asks of Polars, DuckDB or ClickHouse. It travels as a JSON file."""

import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

URL, REFERER, GUID, SESSION, IP = "col1", "col2", "col5", "col10", "col13"
MISSING_WORDS = ["\\N", "null", "NULL"]
DISTINCT = {"uv": GUID, "vv": SESSION, "ip": IP}
ETL_COLUMNS = [IP, URL, "page_id", "country", "province", "city"]

TIME_LENGTHS = {"month": 7, "day": 10, "hour": 13}
PLACE_COLUMNS = (
    ("province",),
    ("city",),
    ("country", "province", "city"),
    ("country", "province", "city", "isp"),
)
HOSTS = {"host": URL, "referer_host": REFERER}
DERIVED = {*TIME_LENGTHS, *PLACE_COLUMNS[-1], *HOSTS, "week", "path", "page_id"}
PARAM = "param_"  # and the parameter's name
PLACES_KEPT = 6  # of a decimal
BLOCK_BITS = 13

# A web server's log is scanned for IP, AGENT and `day`, the last as it was logged.
WEB_LAYOUTS = ("combined", "json")
WEB_JOBS = ("uv", "pv", "province")
WEB_DIMENSIONS = {"day", *PLACE_COLUMNS[-1]}
AGENT = "agent"
JSON_KEYS = {IP: "remote_addr", AGENT: "http_user_agent", URL: "request_uri", "time": "time_iso8601"}
LOGGED_DAY = "%d/%b/%Y"  # in `combined`; it is respelled after grouping, when few are left
STATIC_ENDINGS = "css js mjs map png jpg jpeg gif webp avif svg ico bmp woff woff2 ttf otf eot"
STATIC_URL = f"(?i)^[^?#]*[.](?:{STATIC_ENDINGS.replace(' ', '|')})(?:[?#]|$)"


class Figure(NamedTuple):
    function: str  # count, distinct, sum, avg, min or max
    column: str = ""
    needs_url: bool = False  # as uv, vv and ip do


class Condition(NamedTuple):
    """It holds if any of its tests does. A missing value fails them all."""

    column: str
    is_negated: bool
    takes_missing: bool = False
    values: Sequence[str] = ()
    wildcards: Sequence[list[str]] = ()  # the pieces between their stars
    regex: str = ""
    networks: Sequence[tuple[int, int]] = ()  # the first and last address
    least: str | None = None
    greatest: str | None = None

    @property
    def network_regex(self) -> str:
        """In Polars and DuckDB this is faster than making a number of each address."""
        prefixes = []
        for ends in self.networks:
            octets = zip(*(end.to_bytes(4, "big") for end in ends), strict=True)
            choices = ["|".join(map(str, range(low, high + 1))) for low, high in octets if high - low < 255]
            prefixes.append("[.]".join(f"(?:{each})" for each in choices) + r"\b")
        return f"^(?:{'|'.join(prefixes)})"


class Breakdown(NamedTuple):
    folder: str  # under the output
    job: str
    by: list[str]  # colN, one of DERIVED, or a PARAM
    top: int | None = None
    figures: Sequence[Figure] = ()  # of `table`

    @property
    def dimensions(self) -> list[str]:
        measured = [figure.column for figure in self.figures if figure.column]
        return ETL_COLUMNS if self.job == "etl" else self.by + measured

    @property
    def marks_no_address(self) -> bool:
        return self.job == "province" and self.by == ["province"]


class Workload(NamedTuple):
    files: list[str]
    ip_files: str
    output: str
    tables: list[Breakdown]
    conditions: list[Condition]
    web_layout: str | None = None
    # Of a track log or a CSV file.
    separator: str = ""
    line_end: str = "\n"
    has_header: bool = False
    time: str = ""  # the column

    @property
    def unglobbed_files(self) -> list[str]:
        escapes = str.maketrans({letter: f"[{letter}]" for letter in "*?["})
        return [file.translate(escapes) for file in self.files]

    @property
    def scans_visitors(self) -> bool:
        """A visitor of a web log has one address: dropping repeats first saves most of the look-ups."""
        return bool(self.web_layout) and self.tables[0].job == "uv"

    @property
    def web_columns(self) -> list[str]:
        return [IP, *[AGENT] * self.scans_visitors, *self.dimensions & {"day"}]

    @property
    def respells_day(self) -> bool:
        return self.web_layout == "combined" and "day" in self.dimensions

    @property
    def dimensions(self) -> set[str]:
        tested = {condition.column for condition in self.conditions}
        return tested.union(*(table.dimensions for table in self.tables))

    @property
    def parameters(self) -> list[str]:
        return [name.removeprefix(PARAM) for name in self.dimensions if name.startswith(PARAM)]

    @property
    def needle(self) -> str:
        """A text that is in every line that counts, if the conditions give one."""
        for one in self.conditions:
            is_one_wildcard = len(one.wildcards) == 1 and not (
                one.values or one.networks or one.takes_missing
            )
            if is_one_wildcard and not one.is_negated and one.column[3:].isdigit():
                return max(one.wildcards[0], key=len)
        return ""

    @property
    def fields(self) -> set[str]:
        """Those of a track log that are read."""
        sources = (
            dict.fromkeys((*TIME_LENGTHS, "week"), self.time) | dict.fromkeys(PLACE_COLUMNS[-1], IP) | HOSTS
        )
        names = self.dimensions.union(*map(self.required, self.tables))
        names |= {URL for table in self.tables for figure in table.figures if figure.needs_url}
        return {name if name[3:].isdigit() else sources.get(name, URL) for name in names}

    @property
    def width(self) -> int:
        """How many fields to declare: up to the last that any job may want."""
        usual = [self.time, *([] if self.separator == "," else [IP])]
        return 1 + max(int(name[3:]) for name in (*self.fields, *usual))

    @property
    def place_columns(self) -> tuple[str, ...]:
        """The columns of the smallest range table that will do; none if no look-up is needed."""
        wanted = self.dimensions.intersection(PLACE_COLUMNS[-1])
        return next(columns for columns in ((), *PLACE_COLUMNS) if wanted.issubset(columns))

    @property
    def ranges(self) -> str:
        return ranges_file(self.ip_files, self.place_columns)

    def distinct(self, table: Breakdown) -> str | None:
        """The column whose different values are counted; none if the scan's rows are."""
        return None if self.scans_visitors else DISTINCT.get(table.job)

    def figures(self, table: Breakdown) -> Sequence[Figure]:
        counted = self.distinct(table)
        return table.figures or [Figure("distinct", counted) if counted else Figure("count")]

    def required(self, table: Breakdown) -> list[str]:
        """The columns without which a line does not count."""
        if counted := self.distinct(table):
            return [URL, counted]
        return {"visits": [URL, SESSION, self.time], "daily": [self.time]}.get(table.job, [])

    def columns(self) -> list[str]:
        """All that the tables use, for a scan that they share."""
        required = (name for table in self.tables for name in self.required(table))
        return sorted(self.dimensions.union(required, [IP]))

    def part_file(self, table: Breakdown) -> str:
        os.makedirs(os.path.join(self.output, table.folder), exist_ok=True)
        return os.path.join(self.output, table.folder, "part-00000")


def ranges_file(folder: object, columns: tuple[str, ...]) -> str:
    """Without its ending."""
    return f"{folder}/ranges-{'-'.join(columns)}"


def perform(run: Callable[[Workload], None]) -> None:
    """Does the workload named on the command line, and prints how long it took with the imports left out."""
    with open(sys.argv[1], "rb") as file:
        work = Workload(*json.load(file))
    tables = [Breakdown(*table) for table in work.tables]
    tables = [table._replace(figures=[Figure(*figure) for figure in table.figures]) for table in tables]
    start = time.perf_counter()
    run(work._replace(tables=tables, conditions=[Condition(*one) for one in work.conditions]))
    print("query seconds:", time.perf_counter() - start)
