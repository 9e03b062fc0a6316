"""The user's file in a run: a job's, or the one of --dimensions. It is loaded in a process of its own."""

import os
from contextlib import ExitStack
from typing import TYPE_CHECKING

from pydoop_jobs.compiler.parsing import ip_table_for
from pydoop_jobs.compiler.reading_options import ANY_LOG, layout_name, layouts_named
from pydoop_jobs.compiler.stages import Script
from pydoop_jobs.errors import UsageError
from pydoop_jobs.model.functions import Function
from pydoop_jobs.model.options import Options

if TYPE_CHECKING:
    from pydoop_jobs.mapreduce.job_file import Contents


class OwnCode:
    def __init__(self, may_fork: bool) -> None:
        self._may_fork = may_fork
        self.script: Script | None = None  # if tasks need it
        self._functions: tuple[Function, ...] = ()

    def load_job(self, name: str, options: Options, stack: ExitStack) -> "Contents":
        if "dimensions" in options:
            raise UsageError(f"--dimensions is for the built-in jobs: import the functions in {name}")
        return self._load(name, options, stack, is_job=True)

    def load_dimensions(self, options: Options, stack: ExitStack) -> None:
        if isinstance(file := options.get("dimensions"), str | os.PathLike):
            self._load(os.fspath(file), options, stack, is_job=False)
        elif "files" in options:
            raise UsageError("--files goes with a job file or with --dimensions")

    def added_to(self, options: Options) -> Options:
        return options | {"dimensions": self._functions} if self.script else options

    def _load(self, name: str, options: Options, stack: ExitStack, is_job: bool) -> "Contents":
        import pydoop_jobs.engines.local.engine  # noqa: F401  (before a fork, or both processes would load it)
        from pydoop_jobs.mapreduce.job_file import contents_of
        from pydoop_jobs.mapreduce.job_process import JobProcess
        from pydoop_jobs.mapreduce.own_files import read_script

        script = read_script(name, options, stack)
        layout = next(layouts_named(layout_name(ANY_LOG, options), options))
        ip_table = ip_table_for(options) if "ip_db" in options else ""
        process = JobProcess(self._may_fork)
        self._may_fork = False  # by a backfill's next day, an engine has threads and pipes
        stack.callback(process.close)
        contents = process.call(contents_of, script, is_job, layout, ip_table)
        self.script, self._functions = script._replace(host=process), contents.functions
        if contents.job and not contents.functions:
            self.script = None
            process.close()
        return contents
