"""The request to run one job: a built-in one, a declared one, or a file of Pydoop classes."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from pydoop_jobs.compiler.planner import ip_table_for, plan_jobs, plan_script
from pydoop_jobs.compiler.reading_options import ANY_LOG, layout_name, layouts_named
from pydoop_jobs.compiler.stages import Plan, Script
from pydoop_jobs.errors import UsageError
from pydoop_jobs.mapreduce.keys import PART
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.model.job import Job
from pydoop_jobs.model.options import Options, PathName, refuse_options
from pydoop_jobs.model.result import Result
from pydoop_jobs.output.formats import FORMATS
from pydoop_jobs.output.terminal import aligned
from pydoop_jobs.reading.schema import Expected
from pydoop_jobs.runner.run import Run


class JobRequest:
    _job: Job | tuple[Script, bool]  # or a file of Pydoop classes, and whether it has a reducer

    def __init__(self, job: Job | PathName, stdout: BinaryIO | None) -> None:
        """With `stdout` it comes from our own command, which prints the rows and may be forked."""
        self._given, self.stdout = job, stdout
        self._may_fork = stdout is not None

    def prepare(self, options: Options, stack: ExitStack) -> str:
        refuse_options(options, ("html", "lang"), "any job but report")
        job = self._given if isinstance(self._given, Job) else JOBS.get(name := os.fspath(self._given))
        self._job = job or self._load(name, options, stack)
        return layout_name(self._job.layout if isinstance(self._job, Job) else ANY_LOG, options)

    def plan(self, expected: Expected, options: Options) -> Plan:
        if isinstance(self._job, Job):
            return plan_jobs(self._job.name, [self._job], expected, options)
        return plan_script(*self._job, expected, options)

    def deliver(self, run: Run) -> Result:
        stage, rows = run.stage, None
        if "output" in run.options:
            if not run.parts():
                run.write(f"part-r-00000{FORMATS[stage.format].ending}", run.encoded(stage.format))
            run.publish(PART)
        elif self.stdout is None:
            rows = [row for block in run.blocks() for row in stage.heading.rows_of(block)]
        else:
            is_read_by_a_person = self.stdout.isatty() and not (stage.has_classes or "format" in run.options)
            form = run.options.get("format", "tsv")
            self.stdout.writelines(
                aligned(stage.heading, run.blocks()) if is_read_by_a_person else run.encoded(form)
            )
            self.stdout.flush()
        return run.result(stage.heading.names, rows)

    def _load(self, name: str, options: Options, stack: ExitStack) -> Job | tuple[Script, bool]:
        if not name.endswith(".py"):
            raise UsageError(f"no job {name!r}: give a .py file or one of {', '.join(JOBS)}, report")
        import pydoop_jobs.engines.local.engine  # noqa: F401  (before a fork, or both processes would load it)
        from pydoop_jobs.mapreduce.job_file import job_in
        from pydoop_jobs.mapreduce.job_process import JobProcess
        from pydoop_jobs.mapreduce.own_files import read_script

        script = read_script(name, options, stack)
        layout = next(layouts_named(layout_name(ANY_LOG, options), options))
        ip_table = ip_table_for(options) if "ip_db" in options else ""
        process = JobProcess(self._may_fork)
        self._may_fork = False  # by a backfill's next day, an engine has threads and pipes
        stack.callback(process.close)
        job, has_reducer = process.call(job_in, script, layout, ip_table)
        if job is None:
            return script._replace(host=process), has_reducer
        process.close()
        beside = Path(name).parent / job.layout
        return job._replace(layout=str(beside)) if beside.is_file() else job
