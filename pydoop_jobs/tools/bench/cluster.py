"""A private folder on the cluster, and what YARN and Hadoop's counters say of each run."""

import json
import re
import secrets
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pydoop_jobs.engines.hadoop.client import Client
from pydoop_jobs.errors import InputError, JobError
from pydoop_jobs.hadoop_home import Hadoop
from pydoop_jobs.storage.disk import LocalStorage
from pydoop_jobs.storage.inputs import find_inputs
from pydoop_jobs.storage.protocol import Location
from pydoop_jobs.tools.bench.java_tools import bench_jar
from pydoop_jobs.tools.bench.process import CommandLine, Figures, Stopwatch

# As Hadoop's client prints them.
_COUNTERS = {
    "CPU_MILLISECONDS": "CPU time spent (ms)",
    "MAP_OUTPUT_MATERIALIZED_BYTES": "Map output materialized bytes",
    "MAP_PHYSICAL_MEMORY_BYTES_MAX": "Peak Map Physical memory (bytes)",
    "REDUCE_PHYSICAL_MEMORY_BYTES_MAX": "Peak Reduce Physical memory (bytes)",
}
_SUBMITTED = re.compile(r"(?:^|Submitted application )(application_\d+_\d+)$", re.MULTILINE)
# For the untimed work alone, so that a cluster that is down is soon reported.
_IMPATIENT = {
    "yarn.resourcemanager.connect.max-wait.ms": "10000",
    "yarn.resourcemanager.connect.retry-interval.ms": "5000",
    "ipc.client.connect.max.retries": "2",
}


class ClusterVenue:
    def __init__(self, hadoop: Hadoop, scratch: Path, stack: ExitStack) -> None:
        """The folder lasts until `stack` closes."""
        self.hadoop, self.jar = hadoop, bench_jar(hadoop)
        self._client = stack.enter_context(Client(hadoop, _IMPATIENT, "pydoop_jobs.BenchClient", self.jar))
        self._stopwatch = Stopwatch(scratch)
        self.summary_file = self._stopwatch.summary
        self.our_summary: dict[str, Any] = {}  # of the last run of ours

        version, java, _ = self._client.greeting()
        nodes = self._client.scheduler().nodes
        self.cores = sum(node.cores for node in nodes)
        capacity = f"nodes {len(nodes)}, cores {self.cores}, {sum(node.memory_mb for node in nodes)} MiB"
        self.facts = {"Hadoop": version, "Java": java, "cluster": capacity}

        self.folder = self._locate(f".pydoop-jobs-bench-{secrets.token_hex(6)}")
        self._client.make_temporary_folder(self.folder.path)
        stack.callback(self._client.remove, self.folder.path)
        self.output = self.folder / "output"

    def upload(self, file: Path, name: str = "") -> str:
        target = self.folder / (name or file.name)
        self._client.write(target.path, LocalStorage().read(str(file)))
        return target.path

    def size_of(self, path: str) -> int:
        try:
            if size := find_inputs([self._locate(path)]).size:
                return size
            problem = f"the input {path} is empty"
        except InputError as error:
            problem = str(error)
        raise InputError(f"{problem}; for a local one use file://")

    def run(self, name: str, command: CommandLine) -> Figures:
        try:
            wall = self._stopwatch.run(name, command)["wall_seconds"]
        except BaseException:
            for application in self._applications():
                with suppress(JobError):
                    self._client.call("kill", application)
                    self._settle(application)
            raise
        # An application master stays for seconds after its client has gone, and would slow the next run.
        usage = [self._settle(application) for application in self._applications()]
        figures = {"wall_seconds": wall} | ({"container_megabyte_seconds": sum(usage)} if usage else {})
        self.our_summary = self._summary() or self.our_summary
        cpu, shuffle, *peaks = (self._counter(counter) for counter in _COUNTERS)
        if cpu:
            figures |= {"task_cpu_seconds": sum(cpu) / 1000, "shuffle_bytes": sum(shuffle)}
        if any(peaks):
            figures["peak_memory_bytes"] = max(value for phase in peaks for value in phase)
        return figures

    def _locate(self, path: str) -> Location:
        return Location(self._client, self._client.qualify(path))

    def _settle(self, application: str) -> int:
        """Waits until its last container has left, and returns its megabyte-seconds."""
        while not (usage := self._client.call("megabyte seconds", application)):
            time.sleep(0.1)
        return int(usage[0])

    def _summary(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.summary_file.read_text()))
        except (FileNotFoundError, ValueError):
            return {}

    def _applications(self) -> list[str]:
        """Only those that the last command says it submitted: others may be somebody's real work."""
        printed = _SUBMITTED.findall(f"{self._stopwatch.stdout}\n{self._stopwatch.stderr}")
        return list(dict.fromkeys([*self._summary().get("application_ids", []), *printed]))

    def _counter(self, name: str) -> list[int]:
        """Its value in each job of the last command."""
        if summary := self._summary():
            return [group[name] for group in summary["hadoop_counters"].values() if name in group]
        line = re.compile(rf"^\s*{re.escape(_COUNTERS[name])}=(\d+)$", re.MULTILINE)
        return list(map(int, line.findall(self._stopwatch.stdout) or line.findall(self._stopwatch.stderr)))
