"""The steps of one run: open its folders, run the stages, check the accounts, and hand over the result."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from fastparse.records import block_of
from pydoop_jobs.compiler.planner import null_text
from pydoop_jobs.compiler.reading_options import RECOGNISED, layouts_named
from pydoop_jobs.compiler.stages import Destination, Plan, Stage
from pydoop_jobs.engines.listener import Listener
from pydoop_jobs.engines.protocol import Engine
from pydoop_jobs.errors import InputError, UsageError
from pydoop_jobs.mapreduce.keys import PART, REJECTS
from pydoop_jobs.model.accounts import Accounts
from pydoop_jobs.model.filters import day_filters
from pydoop_jobs.model.options import Options, as_list
from pydoop_jobs.model.result import Body, Result
from pydoop_jobs.output.formats import FORMATS
from pydoop_jobs.output.own_rows import OwnRows
from pydoop_jobs.reading.chunks import line_chunks
from pydoop_jobs.reading.schema import Expected
from pydoop_jobs.runner.outcome import Outcome
from pydoop_jobs.runner.survey import Survey
from pydoop_jobs.storage.files import OutputFile
from pydoop_jobs.storage.folders import OutputFolder
from pydoop_jobs.storage.inputs import Inputs
from pydoop_jobs.storage.protocol import Entry, Location

_SAMPLES = {"track": "sample.log", "csv": "sample.csv"}


class Request(Protocol):
    """What a job and the report do differently."""

    stdout: BinaryIO | None

    def prepare(self, options: Options, stack: ExitStack) -> str:
        """Before any engine starts, and again for each later day of a backfill.

        Returns the name of its layout, or of a choice of them.
        """

    def plan(self, expected: Expected, options: Options) -> Plan: ...

    def deliver(self, run: "Run") -> Result: ...


class Run:
    engine: Engine
    stage: Stage
    _plan: Plan
    _survey: Survey
    _outcome: Outcome

    def __init__(self, layout: str, options: Options, listener: Listener) -> None:
        self._layout, self.options, self._listener = layout, options, listener
        self._first_layout = next(layouts_named(layout, options))  # now, in case it has a mistake
        self.inputs = Inputs([], 0)
        self.accounts = Accounts()
        self.folders: dict[bytes, OutputFolder] = {}
        self._task_folders: dict[bytes, Location] = {}
        self.page: OutputFile | None = None

    def plan(self, request: Request) -> None:
        self._survey = Survey(self.inputs, self.options, self._first_layout)
        expected = self._survey.expected(self._layout)
        try:
            self._plan = request.plan(expected, self.options)
        except UsageError as error:
            if self._layout in RECOGNISED and not expected.example:
                raise type(error)(f"no file shows its layout, which --layout can name, and {error}") from None
            raise
        self.stage = self._plan[0]
        if PART not in self.folders and self.stage.destination is Destination.PARTS:
            self._task_folders[PART] = self.engine.scratch(PART.decode())
        if standing := as_list(self.options.get("standing", [])):
            self._listener.say(f"Standing conditions of the config file: {'; '.join(standing)}")
        if expected.shown:
            self._listener.say(f"Layout: {expected.shown.name}, recognised in {expected.example}")

    def choose_folders(self, inputs: list[Entry]) -> list[str]:
        """Refuses one that may not be replaced. Returns their paths, with no link followed."""
        given = []
        for key, name in ((PART, self.options.get("output")), (REJECTS, self.options.get("rejects"))):
            if name is not None:
                location = self.engine.locate(os.fspath(name))
                given.append(location.path)
                self.folders[key] = OutputFolder(location, inputs, self.options.get("overwrite", False))
        return given

    def open_folders(self, stack: ExitStack) -> None:
        for folder in self.folders.values():
            stack.enter_context(folder)
        self.engine.confine(self.inputs.files, [folder.workshop for folder in self.folders.values()])
        for key, folder in self.folders.items():
            direct = self.engine.tasks_can_write(folder.staging)
            self._task_folders[key] = folder.staging if direct else self.engine.scratch(key.decode())

    def execute(self) -> None:
        files, skipped, _ = self.inputs
        more = f" and {len(files) - 1:,} more" * (len(files) > 1)
        left_out = f"; skipped {skipped:,} hidden or unfinished" * bool(skipped)
        self._listener.say(f"Reading {files[0].path}{more}, {self.inputs.size:,} bytes{left_out}")
        self._outcome = Outcome(self.stage, self.engine.client_memory)
        for stage in self._plan:
            files = self.engine.run(stage, files, self._task_folders, self._outcome.add)
            if sum(file.size for file in files) <= self.engine.most_to_fetch:
                break
        self.engine.fetch(files, self._outcome.add)
        self.accounts = accounts = self._outcome.accounts
        self._tell_of_lines()
        self._refuse_too_few_lines(accounts.lines.read - accounts.lines.blank_or_header)
        try:
            self._refuse_unusable_input()  # first, since a line that cannot be read is in no day
        except InputError:
            self._publish_rejects()  # they are wanted most now
            raise
        for days in day_filters(self.options):
            self._refuse_too_few_lines(accounts.sightings.lines_in_days, f" within {days.text}")
        self._publish_rejects()

    def _publish_rejects(self) -> None:
        if REJECTS in self.folders:
            self.publish(REJECTS)

    def _refuse_unusable_input(self) -> None:
        layouts = self.stage.layouts
        named = [layouts[0], *(layout for layout in layouts[1:] if layout.is_table)]
        expected, most = " or ".join(layout.describe() for layout in named), self.options.get("max_rejected")
        may_omit = "layout" in self.options and not self.stage.has_classes  # which recognise no CSV
        self.accounts.check(expected, most, lambda path: self._survey.advice(path, layouts, may_omit))

    def _tell_of_lines(self) -> None:
        accounts, say, expected = self.accounts, self._listener.say, self.stage.expected
        for name, file in sorted(accounts.sightings.layouts.items()):
            if expected.shown and name != expected.shown.name:
                say(f"Layout: also {name}, as in {file}")
        say(str(accounts.lines))
        for sample in accounts.first_rejected():
            say(f"  rejected: {sample}")
        if accounts.not_pages:
            say(f"  filtered out: {accounts.not_pages:,} that ask for no page; --all-requests counts them")
        for text in as_list(self.options.get("standing", [])):
            if text in accounts.sightings.skipped or text not in accounts.sightings.conditions:
                file = accounts.sightings.skipped.get(text, self.inputs.files[0].path)
                say(f"  The standing condition {text} was skipped where its column is lacking, as in {file}.")
        for text in accounts.sightings.unmatched:
            say(f"  The condition {text} matched no line.")
        if accounts.sightings.met_other_bytes and "encoding" not in self.options:
            say("  Some text is not UTF-8, and prints as %XX. --encoding names another, such as gbk.")

    def _refuse_too_few_lines(self, data: int, within: str = "") -> None:
        if data < (least := self.options.get("min_lines", 0)):
            raise InputError(
                f"the input holds {data:,} lines of data{within}, fewer than --min-lines {least:,}"
            )
        for earlier in () if data else (*self.folders.values(), self.page):
            if earlier and earlier.has_result():
                raise InputError(
                    f"the input holds no lines of data{within}, so {earlier.path} is left as it is"
                )

    def parts(self) -> list[Entry]:
        """Those that tasks wrote."""
        return self._task_folders[PART].entries() if PART in self._task_folders else []

    def blocks(self, question: int = 0) -> Iterator[bytes]:
        """The result's records. They can be read once."""
        if self.stage.destination is Destination.PARTS:
            return map(block_of, self.lines())
        return self._outcome.blocks(question)

    def encoded(self, form: str) -> Iterator[bytes]:
        null = null_text(self.options)
        if self.stage.has_classes:
            return OwnRows(self.stage.columns, form, null).encode(self.lines())
        if self.stage.destination is Destination.PARTS and (form, null) == ("tsv", self.stage.null):
            return self.lines()
        return FORMATS[form].encoder(self.stage.heading, null).encode(self.blocks())

    def lines(self) -> Iterator[bytes]:
        """What tasks wrote, in chunks of whole lines."""
        for part in self.parts():
            blocks = self._task_folders[PART].storage.read(part.path)
            yield from (bytes(chunk) for _, chunk in line_chunks(blocks, 0, None))

    def write(self, name: str, content: Iterable[bytes]) -> None:
        """A file of the result that is to be published."""
        staging = self.folders[PART].staging
        staging.storage.write((staging / name).path, content)

    def publish(self, key: bytes) -> None:
        folder, written = self.folders[key], self._task_folders[key]
        if written != folder.staging:
            for file in written.entries():
                folder.staging.storage.write(
                    (folder.staging / file.name).path, written.storage.read(file.path)
                )
        folder.publish()
        self._listener.say(f"Wrote {folder.path}")

    def result(self, columns: list[str], body: Body | None, report: dict[str, Any] | None = None) -> Result:
        engine = self.engine
        return Result(columns, body, self.accounts.lines, engine.counters, engine.application_ids, report)

    def facts(self) -> dict[str, Any]:
        """For the summary."""
        accounts, engine = self.accounts, self.engine
        return {
            "inputs": [{"path": file.path, "bytes": file.size} for file in self.inputs.files],
            "skipped_files": self.inputs.skipped,
            "layouts": sorted(accounts.sightings.layouts),
            "lines": accounts.lines._asdict(),
            "unmatched": accounts.sightings.unmatched,
            "first_rejected": [sample._asdict() for sample in accounts.first_rejected()],
            "engine": engine.name,
            "application_ids": engine.application_ids,
            "hadoop_counters": engine.counters,
            "settings": engine.settings,
        }

    def sample(self) -> str:
        name = _SAMPLES.get(self._first_layout.name)
        if name is None:
            raise UsageError("give an INPUT: there is no built-in sample in this layout")
        self._listener.say("No INPUT was given, so this is the built-in sample of made-up lines.")
        return f"file://{Path(__file__).parent.with_name(name)}"
