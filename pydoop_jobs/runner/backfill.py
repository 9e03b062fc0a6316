"""Makes one result a day, in order, and stops at the first day that fails."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

from pydoop_jobs.engines.listener import Listener
from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.model.accounts import SAMPLES_SHOWN, LineCounts
from pydoop_jobs.model.days import holds_day
from pydoop_jobs.model.options import Options
from pydoop_jobs.model.result import Result
from pydoop_jobs.runner.run import Run
from pydoop_jobs.runner.summary import Summary
from pydoop_jobs.storage.refilling import MARKER


class Backfill:
    def __init__(self, runs: list[Run], options: Options, whole: Summary, stack: ExitStack) -> None:
        self._runs = deque(runs)
        self._days = [run.options["day"] for run in runs]
        self._inputs: dict[str, Any] = {}
        has_own = holds_day(str(options.get("summary", "")))
        self.summaries = [Summary(str(run.options["summary"]) if has_own else None) for run in runs]
        stack.callback(lambda: whole.facts.update(self._facts()))

    def refuse_if_some_are_made(self) -> None:
        """As a single run would, but telling where an interrupted backfill goes on."""
        folders = [run.engine.locate(str(run.options["output"])) for run in self._runs]
        made = [(folder / MARKER).status() is not None for folder in folders]
        if not any(made):
            return
        message = f"{folders[made.index(True)].path} already exists; --overwrite replaces it"
        if not all(made):
            first = made.index(False)
            stretch = self._days[first : [*made, True].index(True, first)]
            which = "the rest" if len(stretch) == made.count(False) else "the first of the rest"
            message += (
                f". Results exist for {sum(made):,} of the {len(made):,} days, and "
                f"--day {stretch[0]}..{stretch[-1]} makes {which}"
            )
        raise UsageError(message)

    def make(
        self, complete: Callable[[Run, Summary], Result], renew: Callable[[Run], None], listener: Listener
    ) -> Result:
        """`renew` clears away what the day before left."""
        results: dict[str, Result] = {}
        for number, (day, summary) in enumerate(zip(self._days, self.summaries, strict=True)):
            run = self._runs.popleft()  # so that its groups are freed afterwards
            try:
                listener.say(f"Day {day}, {number + 1:,} of {len(self._days):,}")
                with summary:
                    if number:
                        renew(run)
                    results[day] = complete(run, summary)
            except (JobError, KeyboardInterrupt) as error:
                rest = f" (the days before it are done, and --day {day}..{self._days[-1]} resumes)"
                error.args = (f"{day}{rest * bool(number)}: {error}",)
                raise
            finally:  # days may share many thousands
                self._inputs |= {file["path"]: file for file in summary.facts.pop("inputs")}
        listener.say(f"Made a result for each day from {self._days[0]} to {self._days[-1]}")
        each = results.values()
        return Result(
            results[self._days[0]].columns,
            None,
            _lines(result.lines for result in each),
            _counters(result.counters for result in each),
            [name for result in each for name in result.application_ids],
            days=results,
        )

    def _facts(self) -> dict[str, Any]:
        """For the summary of the whole."""
        each = [summary.facts for summary in self.summaries]

        def joined(key: str) -> list[Any]:
            return [item for facts in each for item in facts[key]]

        rejected = {(sample["file"], sample["offset"]): sample for sample in joined("first_rejected")}
        return {
            "application_ids": joined("application_ids"),
            "inputs": list(self._inputs.values()),
            "skipped_files": sum(facts["skipped_files"] for facts in each),
            "layouts": sorted(set(joined("layouts"))),
            "lines": _lines(LineCounts(**facts["lines"]) for facts in each)._asdict(),
            "unmatched": list(dict.fromkeys(joined("unmatched"))),
            "first_rejected": list(rejected.values())[:SAMPLES_SHOWN],
            "hadoop_counters": _counters(facts["hadoop_counters"] for facts in each),
            "settings": each[0]["settings"],
            "days": [
                {"day": day, "status": summary.status, "output": facts["output"], "lines": facts["lines"]}
                for day, summary, facts in zip(self._days, self.summaries, each, strict=True)
            ],
        }


def _lines(counts: Iterable[LineCounts]) -> LineCounts:
    read, counted, filtered, blank, rejected = zip(*counts, strict=True)
    reasons = sum(map(Counter, rejected), Counter[str]())
    return LineCounts(sum(read), sum(counted), sum(filtered), sum(blank), dict(reasons))


def _counters(each: Iterable[dict[str, dict[str, int]]]) -> dict[str, dict[str, int]]:
    totals: dict[str, Counter[str]] = {}
    for counters in each:
        for group, values in counters.items():
            totals.setdefault(group, Counter()).update(values)
    return {group: dict(values) for group, values in totals.items()}
