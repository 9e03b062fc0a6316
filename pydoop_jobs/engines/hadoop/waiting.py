"""Says why YARN runs nothing of a job, and ends a wait that has gone on too long."""

import time
from typing import NamedTuple

from pydoop_jobs.engines.hadoop.client import Client
from pydoop_jobs.engines.hadoop.tuning import UBER
from pydoop_jobs.engines.listener import Listener
from pydoop_jobs.errors import JobError

WAIT = "pydoop.jobs.wait.seconds"
_WORTH_A_WORD = 10  # seconds
_FOR_A_FIRST_NODE = 1800
_NO_NODE = "the cluster has no running node"


class Progress(NamedTuple):
    """The ResourceManager's report of an application."""

    state: str
    verdict: str
    done: str
    address: str
    diagnostics: str
    queue: str
    containers: str


class Waiting:
    def __init__(self, client: Client, listener: Listener, is_uber: bool, longest: int | None) -> None:
        self._client, self._listener, self._is_uber, self._longest = client, listener, is_uber, longest
        self._state, self._since, self._reason = "", 0.0, ""

    def activity(self, report: Progress) -> str:
        has_only_a_master = report.containers == "1" and not self._is_uber
        state = "at work" if report.state == "RUNNING" and not has_only_a_master else report.state
        if state != self._state:
            self._state, self._since, self._reason = state, time.monotonic(), ""
        waited = time.monotonic() - self._since
        if state != "at work":
            if self._longest and waited > self._longest:
                raise _given_up(waited, self._find_reason(report))
            if self._is_due_a_word(waited):
                self._reason = self._find_reason(report)
                if self._reason == _NO_NODE and waited > _FOR_A_FIRST_NODE:
                    raise _given_up(waited, _NO_NODE)
                self._listener.say(f"Waiting: {self._reason}")
        return "running" if report.state == "RUNNING" and not self._reason else "waiting for the cluster"

    def _is_due_a_word(self, waited: float) -> bool:
        if self._reason == _NO_NODE and not self._longest:
            return waited > _FOR_A_FIRST_NODE
        return not self._reason and waited > _WORTH_A_WORD

    def _find_reason(self, report: Progress) -> str:
        if not self._client.scheduler().nodes:
            return _NO_NODE
        if report.state == "RUNNING":
            return (
                f"queue {report.queue} has started the application master, but has no room for a task. "
                f"If it is too small for both, give another --queue, smaller containers, or -D {UBER}=true "
                "with one reducer at most"
            )
        return f"queue {report.queue} has not started the application master. {report.diagnostics}".strip()


def _given_up(waited: float, reason: str) -> JobError:
    return JobError(f"gave up after waiting {waited:.0f} seconds (-D {WAIT}): {reason}")
