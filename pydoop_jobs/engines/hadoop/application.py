"""Submits one Pipes job, follows it to its end and, if it fails, finds out why."""

import json
import re
import time
from collections.abc import Iterable, Mapping
from itertools import chain

from pydoop_jobs import __version__
from pydoop_jobs.engines.hadoop.client import Client
from pydoop_jobs.engines.hadoop.contract import INPUT_ERROR, VERSION
from pydoop_jobs.engines.hadoop.tuning import REDUCERS
from pydoop_jobs.engines.hadoop.waiting import Progress, Waiting
from pydoop_jobs.engines.hadoop.wire import Outage
from pydoop_jobs.engines.listener import Listener
from pydoop_jobs.errors import InputError, JobError, UsageError
from pydoop_jobs.reading.splits import Split
from pydoop_jobs.storage.protocol import Location, root_of

_TEXT = "org.apache.hadoop.io.Text"
_PIPES = {
    VERSION: __version__,
    "mapred.mapper.new-api": "false",
    "mapred.reducer.new-api": "false",
    "mapred.input.format.class": "pydoop_jobs.Splits",
    "mapred.map.runner.class": "pydoop_jobs.Tasks$Map",
    "mapred.partitioner.class": "org.apache.hadoop.mapred.pipes.PipesPartitioner",
    "mapred.reducer.class": "pydoop_jobs.Tasks$Reduce",
    "mapred.output.format.class": "pydoop_jobs.TaskFiles",
    "mapred.output.committer.class": "pydoop_jobs.TaskFiles$Committer",
    "mapreduce.job.output.key.class": _TEXT,
    "mapreduce.job.output.value.class": _TEXT,
    "mapreduce.pipes.executable.interpretor": "bash",
    "mapreduce.pipes.isjavarecordreader": "false",
    "mapreduce.pipes.isjavarecordwriter": "true",
    # Whatever the cluster allows, a job with a failed task has lost lines.
    "mapreduce.map.failures.maxpercent": "0",
    "mapreduce.reduce.failures.maxpercent": "0",
    "mapreduce.map.skip.maxrecords": "0",
    "mapreduce.reduce.skip.maxgroups": "0",
}
_ENDED = ("FINISHED", "FAILED", "KILLED")
_SYMPTOMS = re.compile(r"^Java: .*(EOFException|SocketException|IOException: (null|$)).*\n", re.MULTILINE)
_QUOTA = re.compile(r"The \w+ quota .*is exceeded.*|Quota by storage type.*")


class TaskFailure(JobError):
    """The job ended because a task failed, and another attempt might not."""


class Application:
    def __init__(
        self,
        client: Client,
        settings: Mapping[str, str],
        splits: list[Split],
        folders: Iterable[str],
        errors: Location,
    ) -> None:
        """Tasks get tokens for the file systems of their input and of `folders`."""
        self._client, self._errors = client, errors
        self._names = {
            piece.path: piece.name for split in splits for piece in split.pieces if piece.path != piece.name
        }
        self._causes: dict[str, str] = {}
        settings = {**settings, **_PIPES}
        for key in {*_PIPES, REDUCERS} & set(client.site.final):
            if client.site.final[key] != settings[key]:
                raise UsageError(
                    f"this job needs {key}={settings[key]}, but the site files make another value final"
                )
        for split in splits:
            client.call("split", json.dumps(split.pieces), split.work, *split.hosts)
        paths = chain(folders, (piece.path for split in splits for piece in split.pieces))
        systems = {root_of(path): path for path in paths}.values()
        [self.id] = client.call("submit", len(systems), *systems, *chain(*settings.items()))

    def wait(self, listener: Listener, waiting: Waiting) -> None:
        report = Progress(*self._client.call("poll"))
        listener.say(f"Submitted {self.id}: {report.address}")
        changed = looked = time.monotonic()
        while report.state not in _ENDED:
            listener.progress(float(report.done), waiting.activity(report))
            time.sleep(min(1.0, 0.05 + (time.monotonic() - changed) / 400))
            if time.monotonic() - looked > 1:
                self._look_for_failures()
                looked = time.monotonic()
            before, report = report, Progress(*self._client.call("poll"))
            if report.state != before.state:  # a restarted master may end soon after it is back
                changed = time.monotonic()
        if report.verdict == "KILLED":
            raise JobError(f"{self.id} was killed: {report.diagnostics.strip()}")
        if report.verdict != "SUCCEEDED":
            raise self._failure(report.diagnostics)

    def counters(self) -> dict[str, dict[str, int]]:
        fields, counters = self._client.call("counters"), dict[str, dict[str, int]]()
        for group, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            counters.setdefault(group, {})[name] = int(value)
        return counters

    def _look_for_failures(self) -> None:
        """Unusable input ends the job at once, since no further attempt could do better."""
        try:
            new = {
                entry.name: b"".join(self._client.read(entry.path)).decode(errors="replace")
                for entry in self._errors.entries()
                if entry.name not in self._causes and not entry.name.endswith(".tmp")
            }
        except Outage:  # which has outlasted the client's patience
            raise
        except JobError:  # the job does not depend on this look
            return
        self._causes |= new
        for cause in new.values():
            if found := re.search(f'^{INPUT_ERROR}(".*")$', cause, re.MULTILINE):
                raise InputError(json.loads(found[1]))

    def _failure(self, diagnostics: str) -> JobError:
        self._look_for_failures()
        task = re.search(r"Task failed task(_\w+)", diagnostics)
        own = [cause for attempt, cause in sorted(self._causes.items()) if not task or task[1] in attempt]
        if not (task or own):
            return JobError(f"{self.id} failed: {_without_frames(diagnostics)}")
        headline = diagnostics.strip().partition("\n")[0]
        # A task that fails inside the application master can take the master down with it.
        ending = f"failed in task{task[1]}" if task else f"failed ({headline}) after this"
        cause = _SYMPTOMS.sub("", own[-1]) if own else "\n".join(self._client.call("diagnostics"))
        if quota := _QUOTA.search(cause):
            return JobError(f"{self.id} cannot write its files: {quota[0]}")
        cause = re.sub(r"(?<=While reading ).*", lambda path: self._names.get(path[0], path[0]), cause)
        return TaskFailure(f"{self.id} {ending}:\n{_without_frames(cause or diagnostics)}")


def _without_frames(text: str) -> str:
    return re.sub(r"\n\s+(at \S+\(.*\)|\.\.\. \d+ more)", "", text).strip()[-6000:]
