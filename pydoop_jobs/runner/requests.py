"""The request to run one job: a built-in one, a declared one, or a file of Pydoop classes."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from pydoop_jobs.compiler.planner import plan_jobs, plan_script
from pydoop_jobs.compiler.reading_options import ANY_LOG, layout_name
from pydoop_jobs.compiler.stages import Plan
from pydoop_jobs.errors import UsageError
from pydoop_jobs.mapreduce.keys import PART
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.model.job import Job
from pydoop_jobs.model.options import Options, PathName, refuse_options
from pydoop_jobs.model.result import Body, Result
from pydoop_jobs.output.bodies import Records
from pydoop_jobs.output.formats import FORMATS
from pydoop_jobs.output.own_rows import OwnLines
from pydoop_jobs.output.terminal import aligned
from pydoop_jobs.reading.schema import Expected
from pydoop_jobs.runner.own_code import OwnCode
from pydoop_jobs.runner.run import Run


class JobRequest:
    _job: Job | None  # none for a file of Pydoop classes
    _has_reducer: bool  # among those
    _columns: tuple[str, ...]

    def __init__(self, job: Job | PathName, stdout: BinaryIO | None) -> None:
        """With `stdout` it comes from our own command, which prints the rows and may be forked."""
        self._given, self.stdout = job, stdout
        self._code = OwnCode(may_fork=stdout is not None)

    def prepare(self, options: Options, stack: ExitStack) -> str:
        refuse_options(options, ("html", "lang"), "any job but report")
        job = self._given if isinstance(self._given, Job) else JOBS.get(name := os.fspath(self._given))
        if job:
            self._code.load_dimensions(options, stack)
        self._job = job or self._load(name, options, stack)
        return layout_name(self._job.layout if self._job else ANY_LOG, options)

    def plan(self, expected: Expected, options: Options) -> Plan:
        options, script = self._code.added_to(options), self._code.script
        if self._job:
            return plan_jobs(self._job.name, [self._job], expected, options, script)
        assert script
        plan = plan_script(script, self._has_reducer, self._columns, expected, options)
        is_text = self.stdout is not None or "output" in options
        return [stage._replace(is_plain=is_text and options.get("format", "tsv") == "tsv") for stage in plan]

    def deliver(self, run: Run) -> Result:
        stage, heading = run.stage, run.stage.heading
        body: Body | None = None
        if "output" in run.options:
            if not run.parts():
                run.write(f"part-r-00000{FORMATS[stage.format].ending}", run.encoded(stage.format))
            run.publish(PART)
        elif self.stdout is None and stage.has_classes:
            body = OwnLines(stage.columns, list(run.lines()))
            heading = body.heading
        elif self.stdout is None:
            body = Records(heading, list(run.blocks()))
        else:
            is_plain = stage.has_classes or {"format", "null"} & set(run.options)
            is_read_by_a_person = self.stdout.isatty() and not is_plain
            form = run.options.get("format", "tsv")
            self.stdout.writelines(
                aligned(stage.heading, run.blocks()) if is_read_by_a_person else run.encoded(form)
            )
            self.stdout.flush()
        return run.result(heading.names, body)

    def _load(self, name: str, options: Options, stack: ExitStack) -> Job | None:
        if not name.endswith(".py"):
            raise UsageError(f"no job {name!r}: give a .py file or one of {', '.join(JOBS)}, report")
        job, self._has_reducer, _, self._columns = self._code.load_job(name, options, stack)
        for file in Path(name), Path(name).resolve():
            if job and (beside := file.parent / job.layout).is_file():
                return job._replace(layout=str(beside))
        return job
