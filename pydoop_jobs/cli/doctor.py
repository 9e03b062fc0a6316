"""`doctor`: checks this machine and then, with a one-line job, the cluster, and says what to change."""

import platform
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from fastparse.lines import vector_paths
from pydoop_jobs import __version__
from pydoop_jobs.api import run
from pydoop_jobs.cache import cache_dir
from pydoop_jobs.cli.arguments import Parser
from pydoop_jobs.engines.choice import chosen_hadoop
from pydoop_jobs.engines.hadoop import tuning
from pydoop_jobs.engines.hadoop.engine import HadoopEngine
from pydoop_jobs.engines.hadoop.waiting import WAIT
from pydoop_jobs.engines.listener import Listener
from pydoop_jobs.errors import JobError
from pydoop_jobs.hadoop_home import Hadoop
from pydoop_jobs.model.options import Options, find_config, with_config
from pydoop_jobs.per_line import locate

_ADDRESS = "114.114.114.114"
_LONGEST_WAIT = "120"  # seconds
_ADVICE = {
    "no running node": f"Start a NodeManager or, if the cluster grows on demand, raise -D {WAIT}.",
    "gave up after": "Try again when the queue has room, or name another with --queue.",
    "quota": "Free some space, or set -D yarn.app.mapreduce.am.staging-dir to a folder that has room.",
    "virtual.* memory": "Raise -D mapreduce.map.memory.mb, or have yarn.nodemanager.vmem-pmem-ratio raised.",
    "datanode|obtain block": "Check the DataNodes with `hdfs dfsadmin -report`, and that you can reach them.",
    "token.*(expired|cache)|(expired|invalid).*token": "Get new tokens for $HADOOP_TOKEN_FILE_LOCATION.",
    "kerberos|GSS|authenticat": "Get a ticket with kinit, or tokens for both HDFS and YARN.",
    "safe mode": "Wait until `hdfs dfsadmin -safemode get` says OFF.",
    "queue": "Name a queue that you may use with --queue; `mapred queue -list` shows them.",
    "permission denied": "Ask for access, or set -D yarn.app.mapreduce.am.staging-dir to a folder of yours.",
    "refused|no answer|unknownhost": "Check that the cluster is up, and the addresses in $HADOOP_CONF_DIR.",
}


def main(argv: list[str]) -> int:
    parser = Parser(
        "doctor", "Check this machine and, with a one-line job, the cluster.", "doctor --queue batch"
    )
    parser.usage = "%(prog)s [OPTION ...]"
    parser.add_engine_options()
    options = with_config(find_config(), *parser.inputs_and_options(argv))[1]
    for name, check in _checks(options):
        try:
            print(f"ok    {name}: {check()}", flush=True)
        except JobError as error:
            print(f"FAIL  {name}: {error}\n{_advice(str(error))}".rstrip())
            return 1
    return 0


def _advice(problem: str) -> str:
    return next(
        (f"      {advice}" for signs, advice in _ADVICE.items() if re.search(signs, problem, re.I)), ""
    )


def _checks(options: Options) -> Iterator[tuple[str, Callable[[], str]]]:
    system = f"Python {platform.python_version()}, {platform.machine()} with {vector_paths()[0]}"
    yield "build", lambda: f"pydoop-jobs {__version__}, {system}, {' '.join(platform.libc_ver())}"
    yield "config file", lambda: str(find_config() or "none")
    yield "cache and IP data", lambda: f"{cache_dir()}; {_ADDRESS} is in {locate(_ADDRESS)[1]}"
    yield "local job", lambda: _one_line_job({**options, "engine": "local"})
    yield "cluster", lambda: _engine(chosen_hadoop(options.get("engine")))
    if hadoop := chosen_hadoop(options.get("engine")):
        with ExitStack() as stack:
            engine = cache(lambda: stack.enter_context(HadoopEngine(hadoop, options, Listener())))
            yield "file system", lambda: _file_system(engine())
            yield "scheduler", lambda: _scheduler(engine())
            # A small job stays in the master, so only this shows that containers and the shuffle work.
            settings = {WAIT: _LONGEST_WAIT, tuning.UBER: str(not engine().room()).lower()}
        options = {**options, "settings": {**settings, **options["settings"]}}
        yield "job on the cluster", lambda: _one_line_job(options)


def _engine(hadoop: Hadoop | None) -> str:
    if hadoop is None:
        return "none is used, so jobs run locally. For one, set $HADOOP_HOME and $HADOOP_CONF_DIR"
    return f"{hadoop.command}, with the site files in {hadoop.conf_dir()}"


def _file_system(engine: HadoopEngine) -> str:
    version, java, home = engine.client.greeting()
    engine.scratch("doctor")
    return f"Hadoop {version} on Java {java}, {home}"


def _scheduler(engine: HadoopEngine) -> str:
    final = sorted(
        key for key in engine.client.site.final if key.endswith((".mb", "opts", "ubertask.enable"))
    )
    if not engine.scheduler.nodes:
        room = "jobs will wait for a node"
    elif engine.room():
        room = f"room for {engine.room():,} tasks"
    else:
        room = "no room for a task beside the master, so jobs will run inside it; try another --queue"
    return "; ".join([engine.scheduler.describe(), room, *[f"final: {', '.join(final)}"] * bool(final)])


def _one_line_job(options: Options) -> str:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "one.log")
        log.write_text("\x01".join(["1", "/", *[""] * 11, _ADDRESS]) + "\n")
        result = run("province", f"file://{log}", **options)
    if result.rows != [(locate(_ADDRESS)[1], 1)]:
        raise JobError(f"it gave a wrong answer, {result.rows}. Delete {cache_dir()} and try again.")
    return " ".join(["right answer", *result.application_ids])
