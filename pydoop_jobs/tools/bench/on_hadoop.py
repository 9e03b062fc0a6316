"""The races on a cluster."""

from collections.abc import Iterator
from pathlib import Path

from pydoop_jobs.tools.bench import java_tools
from pydoop_jobs.tools.bench.cases import Case, Rules, or_else
from pydoop_jobs.tools.bench.cluster import ClusterVenue
from pydoop_jobs.tools.bench.contenders import defines, line_up
from pydoop_jobs.tools.bench.ip_files import JAVA_FILES, ip_files
from pydoop_jobs.tools.bench.logs import Log, Recipe, find_log, make_log, size_text
from pydoop_jobs.tools.bench.process import CommandLine
from pydoop_jobs.tools.bench.race import OURS, Contender, Race, run_race, say, warm_up
from pydoop_jobs.tools.bench.tuning import client_environment, tuned_settings

RUNS = 3
SMALL = 100 * 10**6  # bytes, up to which usual Java is quick enough to run as often as the others
USUAL, TUNED = "usual Java", "tuned Java"
_LOOKING_UP = ("province", "etl", "report")
_QUEUE = "mapreduce.job.queuename"
_METHOD = (
    "Task CPU covers every process of a task, but not its JVM's start. Container memory covers the "
    "application master. Peak memory is the largest task's, as Hadoop samples it every three seconds: "
    "a shorter task of ours shows without its Python process."
)


class HadoopRaces:
    def __init__(self, venue: ClusterVenue, scratch: Path, rules: Rules, cases: list[Case]) -> None:
        self._venue, self._rules = venue, rules
        self._warmed: set[str] = set()
        self.facts = dict(venue.facts)
        self._jars = venue.upload(venue.jar)
        self._binding = venue.upload(java_tools.binding_jar())
        if any(case.job in _LOOKING_UP for case in cases):
            self._ip_files = ",".join(venue.upload(ip_files() / name) for name in JAVA_FILES)
            self.facts["ip2region for Java"] = java_tools.BINDING
        log = make_log(Recipe(None, 100, seed=0), scratch / "warm-up")
        self._few_lines = log._replace(arguments=[venue.upload(Path(log.files[0]), "warm-up.log")])

    def store(self, log: Log) -> Log:
        """In the place of the input that was stored before."""
        say(f"uploading {log.name}")
        storage, folder = self._venue.folder / "input"
        storage.remove(folder)
        for number, file in enumerate(map(Path, log.files)):
            self._venue.upload(file, f"input/{number:05}{file.suffix}")
        return log._replace(arguments=[folder])

    def find(self, inputs: list[str]) -> Log:
        local = [path for path in inputs if path.startswith("file:")]
        remote = [path for path in inputs if path not in local]
        stored = self.store(find_log(local)) if local else Log([], [], 0, "")
        size = stored.size + sum(map(self._venue.size_of, remote))
        return Log(stored.arguments + remote, stored.files, size, size_text(size))

    def races(self, cases: list[Case], stored: Log) -> Iterator[Race]:
        if self._rules.warms_up:
            self._warm_up(cases, stored)
        runs = or_else(self._rules.floor_runs, 1)
        floors = [
            self._java("an empty job", "floor", Case("empty"), self._few_lines, runs),
            self._java("just reading", "floor", Case("read"), stored, runs),
        ]
        for case in cases:
            contenders = [one for one in (*self._contenders(case, stored), *floors) if one.runs]
            notes = [_METHOD] if _java_can(case) else [_METHOD, f"The Java rivals do not have {case}."]
            race = Race(case, "hadoop", stored.name, stored.size, contenders, notes)
            run_race(self._venue, race)
            yield race

    def _warm_up(self, cases: list[Case], stored: Log) -> None:
        """Tasks get new JVMs, so only what nodes cache can be warm. One small job each does that."""
        case = max(cases, key=lambda case: (case.job in _LOOKING_UP, _java_can(case)))
        java = [TUNED, *([USUAL] if stored.size <= SMALL else [])] if _java_can(case) else []
        names = {OURS, *java} - self._warmed
        suits_any_log = case.job != "ad-age" and not case.is_own
        contenders = self._contenders(case if suits_any_log else Case("pv"), self._few_lines)
        warm_up(self._venue, [one for one in contenders if one.runs and one.name in names])
        self._warmed |= names

    def _contenders(self, case: Case, stored: Log) -> list[Contender]:
        rules = self._rules
        runs = or_else(rules.runs, RUNS)
        settings = self._measuring(self._jars) | dict(rules.settings) | dict(rules.our_settings)
        options = ["--engine", "hadoop", "--summary", str(self._venue.summary_file), *defines(settings)]
        rivals = []
        if _java_can(case):
            usual_runs = or_else(rules.usual_runs, runs if stored.size <= SMALL else 1)
            rivals.append(self._java(TUNED, "tuned", case, stored, runs))
            rivals.append(self._java(USUAL, "usual", case, stored, usual_runs))
        contenders = line_up(case, stored.arguments, self._venue.output.path, options, rivals, rules, runs, 1)
        contenders[0].chosen = self._our_settings
        return contenders

    def _our_settings(self) -> dict[str, str]:
        return dict(self._venue.our_summary.get("settings", {}))

    def _measuring(self, jars: str) -> dict[str, str]:
        """See `WholeProcessTree.java`."""
        return {
            "mapreduce.job.process-tree.class": "pydoopjobs.bench.WholeProcessTree",
            "mapreduce.client.libjars.wildcard": "false",  # or jars already on the cluster are left out
            **({"tmpjars": jars} if jars else {}),
        }

    def _java(self, name: str, style: str, case: Case, stored: Log, runs: int) -> Contender:
        venue = self._venue
        looks_up = case.job in _LOOKING_UP
        wiring = self._measuring(self._binding if looks_up else "")
        if looks_up:
            wiring["tmpfiles"] = self._ip_files
        elif style != "floor":
            wiring["bench.group.fields"] = ",".join(field[3:] for field in case.dimensions())

        def command() -> list[CommandLine]:
            settings = wiring | self._java_settings(style, case, stored)
            words = [str(venue.hadoop.command), "jar", str(venue.jar), "pydoopjobs.bench.Rival"]
            words += [*defines(settings), style, case.job, venue.output.path, *stored.arguments]
            return [CommandLine(words, {} if style == "usual" else client_environment())]

        return Contender(name, command, runs, is_floor=style == "floor")

    def _java_settings(self, style: str, case: Case, stored: Log) -> dict[str, str]:
        ours, rules = self._our_settings(), self._rules
        if style == "usual":
            return {key: ours[key] for key in (_QUEUE,) if key in ours} | dict(rules.settings)
        groups = self._venue.our_summary.get("hadoop_counters", {}).values()
        tasks = max(self._venue.cores, sum(group.get("TOTAL_LAUNCHED_MAPS", 0) for group in groups))
        if style == "floor":
            tuned = tuned_settings(ours, stored.size, tasks, only_counts=True, only_reads=True)
            return tuned | dict(rules.settings)
        has_many_keys = case.job == "uv" or bool(case.by)
        only_counts = not has_many_keys and case.job != "etl"
        tuned = tuned_settings(ours, stored.size, tasks, has_many_keys=has_many_keys, only_counts=only_counts)
        return tuned | dict(rules.settings) | dict(rules.tuned_settings)


def _java_can(case: Case) -> bool:
    if case.where or case.functions:
        return False
    if case.job in ("pv", "uv"):
        return all(name[3:].isdigit() for name in case.dimensions())
    return case.job in ("province", "etl") and not case.by
