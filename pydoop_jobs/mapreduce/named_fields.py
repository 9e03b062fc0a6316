"""`context.fields`: binds each name to a file's layout when a mapper first asks for it."""

from functools import partial

from fastparse.sinks import Sink
from fastparse.splitter import Fields
from pydoop_jobs.compiler.parsing import parse
from pydoop_jobs.compiler.scan import Scan
from pydoop_jobs.compiler.stages import Stage
from pydoop_jobs.compiler.vocabulary import explain_absence
from pydoop_jobs.errors import InputError
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.mapreduce.functions import function_for
from pydoop_jobs.mapreduce.job_file import functions_in
from pydoop_jobs.mapreduce.user_code import UserContext
from pydoop_jobs.model.accounts import Accounts
from pydoop_jobs.model.job import Job
from pydoop_jobs.model.measures import rows
from pydoop_jobs.model.question import Question


class NamedFields:
    def __init__(self, stage: Stage, user: UserContext, accounts: Accounts) -> None:
        self._stage, self._user, self._accounts = stage, user, accounts
        self._fields = user.fields = Fields(user, self._learn)
        self._questions: dict[str, Question] = {}
        self._file = ""
        self._layout: Layout | None = None
        self._scan: Scan | None = None

    def start_file(self, file: str, layout: Layout) -> None:
        if file != self._file or layout != self._layout:
            self.account()
        if layout != self._layout:
            self._questions, self._scan = {}, None
            self._fields.use(None, {})
        self._file, self._layout = file, layout

    def account(self) -> None:
        """No lines, but what only the whole input shows, such as a JSON key that none of it has."""
        if self._scan:
            self._scan.account_for(self._file, self._accounts)

    def _learn(self, name: str) -> None:
        """All are bound anew, so that a line is cut once for all its names."""
        if not (isinstance(name, str) and (layout := self._layout)):
            raise TypeError(f"context.fields takes a name, in map(); split() gives a list. Found {name!r}")
        assert self._stage.script
        job = Job(name, [name], rows(), dimensions=list(functions_in(self._stage.script).values()))
        questions = {**self._questions, name: parse(job, (layout,), {})}
        stage = self._stage._replace(questions=tuple(questions.values()))
        binding = stage.bind(layout)
        if binding.absent:
            raise InputError(
                f"{self._stage.name}, context.fields: {explain_absence(layout, binding.absent[0])}"
            )
        if binding.time and any(each.is_table for each in self._stage.layouts):
            self._refuse_unclear_dates(layout)
        self.account()
        self._questions = questions
        self._scan = Scan(binding, lambda *_: Sink(), partial(function_for, stage))
        columns = (self._scan.columns_of(query.key) for query in binding.queries)
        self._fields.use(self._scan.scanner.lines, dict(zip(questions, columns, strict=True)))

    def _refuse_unclear_dates(self, layout: Layout) -> None:
        """The probe has left their order open if the file does not show it, and each would be None."""
        from pydoop_jobs.reading.dates import settle_order

        line = self._user.value.encode(errors="surrogateescape")
        try:
            settle_order(layout, line, lambda: iter([(0, line)]))
        except InputError as error:
            raise InputError(f"{self._file}: {error}") from None
