"""What the last tasks left: the accounts, and each question's result as blocks of typed records."""

from collections.abc import Iterator

from fastparse.records import record_of
from pydoop_jobs.compiler.stages import Stage
from pydoop_jobs.mapreduce.keys import NOTES, bucket_of
from pydoop_jobs.mapreduce.totals import Top, Totals
from pydoop_jobs.model.accounts import Accounts
from pydoop_jobs.model.question import UNGROUPED, Question


class Outcome:
    def __init__(self, stage: Stage, memory: int) -> None:
        self.accounts, self._questions = Accounts(), stage.questions
        self._states = [each.states for each in stage.aggregations()]
        self._memory = memory // max(1, len(stage.questions))
        self._totals = [Totals(states, self._memory) for states in self._states]

    def add(self, key: bytes, value: bytes) -> None:
        if key == NOTES:
            self.accounts.add_notes(value)
        elif bucket := bucket_of(key):
            self._totals[bucket.question].add(value)

    def blocks(self, number: int) -> Iterator[bytes]:
        """In their final order. They can be read once."""
        question, blocks = self._questions[number], iter(self._totals[number])
        if not question.by:
            yield next(blocks, b"") or _of_no_lines(question)
        elif question.top:
            top = Top(question, self._states[number], self._memory)
            for block in blocks:
                top.add(block)
            yield from top
        else:
            yield from blocks


def _of_no_lines(question: Question) -> bytes:
    numbers = [each.of_no_lines for each in question.measures for _ in range(each.aggregate().width)]
    return record_of(UNGROUPED, numbers)
