"""`context.fields`: binds each name to a file's layout when a mapper first asks for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from fastparse.columns import Column
from fastparse.sinks import Sink
from fastparse.splitter import Fields
from pydoop_jobs.compiler.parsing import parse
from pydoop_jobs.compiler.scan import Scan
from pydoop_jobs.compiler.stages import Stage
from pydoop_jobs.compiler.vocabulary import explain_absence
from pydoop_jobs.errors import InputError, UsageError
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.mapreduce.functions import function_for
from pydoop_jobs.mapreduce.job_file import functions_in
from pydoop_jobs.mapreduce.user_code import UserContext, refuse, refuse_outside_map, repeat_any_refusal
from pydoop_jobs.model.accounts import Accounts
from pydoop_jobs.model.job import Job
from pydoop_jobs.model.measures import rows
from pydoop_jobs.model.question import Question
from pydoop_jobs.reading.pieces import Position


class NamedFields:
    def __init__(self, stage: Stage, user: UserContext, accounts: Accounts) -> None:
        self._stage, self._user, self._accounts = stage, user, accounts
        self._fields = user.fields = Fields(user, self._learn)
        self._questions: dict[str, Question] = {}
        self._file = ""
        self._layout: Layout | None = None
        self._scan: Scan | None = None
        self._recipes: dict[str, list[Column]] = {}
        self._position: Position | None = None  # while its lines are mapped

    @contextmanager
    def reading(self, position: Position) -> Iterator[None]:
        """Outside this no name is known, so each comes to `_learn`, and no line pays for a check."""
        layout = position.schema.layout
        if position.file != self._file or layout != self._layout:
            self.account()
        if layout != self._layout:
            self._questions, self._scan, self._recipes = {}, None, {}
        self._file, self._layout, self._position = position.file, layout, position
        if self._scan and not position.schema.is_guessed:
            self._fields.use(self._scan.scanner.lines, self._recipes)
        try:
            yield
        finally:
            self._position = None
            self._fields.use(None, {})

    def account(self) -> None:
        """No lines, but what only the whole input shows, such as a JSON key that none of it has."""
        if self._scan:
            self._scan.account_for(self._file, self._accounts)

    def _learn(self, name: str) -> None:
        repeat_any_refusal()  # rather than find it anew on each line
        if not self._position:
            refuse_outside_map(name)
        if not isinstance(name, str):
            refuse(f"context.fields takes a name; split() gives a list. Found {name!r}")
        if self._position.schema.is_guessed:
            refuse(
                f"{self._file}: its layout is not recognised, so context.fields has no {name!r}. Give "
                "--layout (CSV needs --layout csv) or the server's --log-format"
            )
        try:
            self._bind(name, self._position.schema.layout)
        except UsageError as error:
            refuse(f"{self._stage.name}, context.fields: {error}")

    def _bind(self, name: str, layout: Layout) -> None:
        """All are bound anew, so that a line is cut once for all its names."""
        if "," in name or name.strip() == "none":  # which --by takes, but not as a name
            raise InputError(explain_absence(layout, name))
        assert self._stage.script
        job = Job(name, [name], rows(), dimensions=list(functions_in(self._stage.script).values()))
        questions = {**self._questions, name: parse(job, (layout,), {})}
        stage = self._stage._replace(questions=tuple(questions.values()))
        binding = stage.bind(layout)
        if binding.absent:
            raise InputError(explain_absence(layout, binding.absent[0]))
        if binding.time and any(each.is_table for each in self._stage.layouts):
            self._refuse_unclear_dates(layout)
        self.account()
        self._questions = questions
        self._scan = Scan(binding, lambda *_: Sink(), partial(function_for, stage))
        columns = (self._scan.columns_of(query.key) for query in binding.queries)
        self._recipes = dict(zip(questions, columns, strict=True))
        self._fields.use(self._scan.scanner.lines, self._recipes)

    def _refuse_unclear_dates(self, layout: Layout) -> None:
        """The probe has left their order open if the file does not show it, and each would be None."""
        from pydoop_jobs.reading.dates import settle_order

        line = self._user.value.encode(errors="surrogateescape")
        try:
            settle_order(layout, line, lambda: iter([(0, line)]))
        except InputError as error:
            raise InputError(f"{self._file}: {error}") from None
