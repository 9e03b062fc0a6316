"""The races on this machine."""

import json
import os
import random
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from pydoop_jobs.engines.hadoop.javac import find_java
from pydoop_jobs.errors import UsageError
from pydoop_jobs.ip_table import range_table_path
from pydoop_jobs.reading.compression import GZIP
from pydoop_jobs.storage.disk import LocalStorage
from pydoop_jobs.storage.protocol import Location
from pydoop_jobs.tools.bench import java_tools
from pydoop_jobs.tools.bench.cases import Case, Rules, or_else
from pydoop_jobs.tools.bench.contenders import ONE_BY_ONE, fixed, line_up, our_job
from pydoop_jobs.tools.bench.ip_files import ip_files
from pydoop_jobs.tools.bench.logs import Log, Recipe, make_log
from pydoop_jobs.tools.bench.process import CommandLine, Stopwatch, program
from pydoop_jobs.tools.bench.race import OURS, Contender, Race, run_race, warm_up
from pydoop_jobs.tools.bench.workloads import Unasked, workload

RUNS, STARTUP_RUNS, LOOKUP_RUNS = 5, 25, 3
LOOKUP_ADDRESSES, LOOKUP_PASSES = 1_000_000, 5
LIBRARIES = {"Polars": "polars", "DuckDB": "duckdb"}
_METHOD = (
    "Query time leaves out starting Python and importing the library. Peak memory counts mapped files, "
    "as Polars' and ClickHouse's input is. The libraries are spared trimming values and checking lines, "
    "times and addresses, so on a dirty log their answers differ."
)
_NO_CLICKHOUSE = " ClickHouse is left out, since it is not installed: pip install 'pydoop-jobs[bench]'"
_NOT_IN_CLICKHOUSE = ("etl", "visits", "report", "ad-age")
_ENGINE = ("--engine", "local")


def check_libraries() -> None:
    if missing := [name for name, module in LIBRARIES.items() if not find_spec(module)]:
        raise UsageError(
            f"the local benchmark needs {' and '.join(missing)}: pip install 'pydoop-jobs[bench]'"
        )


class LocalRaces:
    def __init__(self, scratch: Path, rules: Rules) -> None:
        self.output = Location(LocalStorage(), str(scratch / "output"))
        self.run = Stopwatch(scratch).run
        self._scratch, self._rules = scratch, rules

    def races(self, cases: list[Case], log: Log) -> Iterator[Race]:
        runs = or_else(self._rules.runs, RUNS)
        floors = self._floors(log, or_else(self._rules.floor_runs, runs))
        for case in cases:
            rivals, note = self._libraries(case, log, runs)
            contenders = line_up(
                case, log.arguments, self.output.path, _ENGINE, rivals, self._rules, runs, runs
            )
            yield self._run(Race(case, "local", log.name, log.size, contenders + floors, [note]))

    def _libraries(self, case: Case, log: Log, runs: int) -> tuple[list[Contender], str]:
        """And a note on them."""
        try:
            work = workload(case, log, self.output.path)
        except Unasked as lacking:
            return [], f"The libraries' programs do not have {lacking}."
        file = self._scratch / "workload.json"
        file.write_text(json.dumps(work))
        libraries, note = dict(LIBRARIES), _METHOD
        if case.job in _NOT_IN_CLICKHOUSE or work.separator == ",":
            note += f" ClickHouse's program does not have {case.job}{' on CSV' * (work.separator == ',')}."
        elif find_spec("chdb"):
            libraries["ClickHouse"] = "chdb"
        else:
            note += _NO_CLICKHOUSE
        rivals = [fixed(name, program(f"{module}_jobs", file), runs) for name, module in libraries.items()]
        return rivals, note

    def startup(self, seed: int) -> Race:
        log = make_log(Recipe(None, 100, seed), self._scratch / "startup")
        runs = or_else(self._rules.runs, STARTUP_RUNS)
        ours = fixed(OURS, our_job(["province"], log.arguments, self.output.path, *_ENGINE), runs)
        python = fixed("python -c pass", CommandLine([sys.executable, "-c", "pass"]), runs, is_floor=True)
        return self._run(Race(Case("startup"), "local", "province on 100 lines", log.size, [ours, python]))

    def lookup(self, seed: int) -> Race:
        addresses = self._scratch / "addresses"
        addresses.write_bytes(random.Random(seed).randbytes(4 * LOOKUP_ADDRESSES))
        arguments = [str(addresses), self.output.path, str(LOOKUP_PASSES)]
        java = find_java("this benchmark")
        jvm = [java, "-XX:+UseParallelGC", "-cp", java_tools.lookup_classpath(java)]
        binding = CommandLine([*jvm, "pydoopjobs.bench.Lookups", *arguments], folder=ip_files())
        runs = or_else(self._rules.runs, LOOKUP_RUNS)
        contenders = [
            fixed(OURS, program("lookups", range_table_path(), *arguments), runs),
            fixed("ip2region for Java", binding, runs),
        ]
        notes = [
            f"Query time is the figure to compare: the fastest of {LOOKUP_PASSES} passes, on one thread. "
            "Wall time includes writing the answers out.",
            f"Ours gives a region's number; {java_tools.BINDING}, in memory, gives its text.",
        ]
        name = f"{LOOKUP_ADDRESSES:,} random IPv4 addresses, seed {seed}"
        race = Race(Case("lookup"), "local", name, 4 * LOOKUP_ADDRESSES, contenders, notes)
        run_race(self, race)  # the passes are the warm-up
        return race

    def _run(self, race: Race) -> Race:
        race.contenders = [contender for contender in race.contenders if contender.runs]
        if self._rules.warms_up:
            warm_up(self, [one for one in race.contenders if not one.figures and one.name != ONE_BY_ONE])
        run_race(self, race)
        return race

    def _floors(self, log: Log, runs: int) -> list[Contender]:
        names = self._scratch / "files"
        names.write_bytes(b"\0".join(map(os.fsencode, log.files)))
        reader = [sys.executable, "-I", "-S", str(Path(__file__).with_name("rivals") / "read.py"), str(names)]
        floors = [fixed("just reading", CommandLine(reader), runs, is_floor=True)]
        if log.text().codec == GZIP:
            zcat = CommandLine(["xargs", "-0", "-a", str(names), "zcat"], keeps_stdout=False)
            floors.append(fixed("zcat alone", zcat, runs, is_floor=True))
        return floors
