"""The command line: finds the job or tool, and turns failures into a line and an exit status."""

import gc
import importlib
import os
import signal
import sys
from types import FrameType
from typing import TextIO

from pydoop_jobs import __version__
from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.output.messages import drop_unwritable_messages
from pydoop_jobs.output.terminal import harmless

_REPORT = "every figure from one scan, with a page to send round"
TOOLS = {
    "lookup": ("cli.lookup", "what the IP data says of an address"),
    "generate": ("tools.generate.command", "a made-up log of any size"),
    "bench": ("tools.bench.command", "time our jobs beside Java, Polars, DuckDB and ClickHouse"),
    "doctor": ("cli.doctor", "check this machine and, with a one-line job, the cluster"),
    "sandbox": ("sandbox.command", "a one-machine HDFS and YARN"),
}
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Signalled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.number = number


def main() -> int:
    gc.set_threshold(100_000)  # collections while modules load, and at exit, were a tenth of a small job
    _replace_closed_streams()
    # Not one that is ignored, as under nohup.
    stops = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
    try:
        try:
            for number in stops:
                signal.signal(number, _stop)
            sys.unraisablehook = _stop_again
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
            return _dispatch(sys.argv[1:])
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            for number in stops:
                signal.signal(number, signal.SIG_DFL)
            _flush(sys.stdout)
    except JobError as error:
        return _fail(error, error.status)
    except Signalled as stop:
        return _fail(stop, 128 + stop.number)
    except BrokenPipeError:  # as in `| head`
        return _fail(None, 128 + signal.SIGPIPE)
    except OSError as error:
        return _fail(error, JobError.status)
    finally:
        gc.freeze()


def _replace_closed_streams() -> None:
    """Messages are then dropped, and a result fails to be written."""
    drop_unwritable_messages()
    sys.stdout = sys.stdout or open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115


def _flush(stream: TextIO) -> None:
    """What cannot be written is dropped, or Python would try again as it exits, and make the status 120."""
    try:
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise JobError(f"cannot write the result: {error.strerror}") from None


def _fail(cause: BaseException | None, status: int) -> int:
    sys.stderr.write(f"pydoop-jobs: {harmless(str(cause))}\n" if cause else "")
    return status


def _stop(number: int, frame: FrameType | None) -> None:
    while frame and frame.f_code is not _stop_again.__code__:
        frame = frame.f_back
    if frame is None:
        raise Signalled(number)
    _stop_soon(number)  # nothing can be raised from that hook either


def _stop_again(lost: "sys.UnraisableHookArgs") -> None:
    """A signal that lands in a finaliser, as many run during imports, cannot raise from there."""
    if isinstance(stop := lost.exc_value, Signalled):
        _stop_soon(stop.number)
    else:
        sys.__unraisablehook__(lost)


def _stop_soon(number: int) -> None:
    signal.signal(signal.SIGALRM, lambda _, frame: _stop(number, frame))
    signal.setitimer(signal.ITIMER_REAL, 0.001)


def _dispatch(argv: list[str]) -> int:
    name = argv[0] if argv else "--help"
    if name in ("-h", "--help", "help", "--version"):
        print(f"pydoop-jobs {__version__}" if name == "--version" else _overview())
        return 0 if argv else UsageError.status
    if name in TOOLS:
        return int(importlib.import_module(f"pydoop_jobs.{TOOLS[name][0]}").main(argv[1:]))
    if name not in (*JOBS, "report") and not name.endswith(".py"):
        from pydoop_jobs.cli.arguments import refusal

        names = ", ".join([*JOBS, "report", *TOOLS])
        raise refusal(f"no job or command {name!r}: give a .py file or one of {names}", argv)
    return _run_job(name, argv[1:])


def _overview() -> str:
    return "\n".join(
        [
            "usage: ./run.sh JOB [INPUT ...] [-o DIR] [--by DIM] [--where DIM=VALUE] ...",
            "\njobs:",
            *(f"  {job.name:<10}{job.summary}" for job in JOBS.values()),
            f"  {'FILE.py':<10}a job of your own",
            "\nother commands:",
            f"  {'report':<10}{_REPORT}",
            *(f"  {name:<10}{summary}" for name, (_, summary) in TOOLS.items()),
            f"  {'test':<10}run the tests (./run.sh only)",
            "\nEach has its own --help.",
        ]
    )


def _run_job(name: str, argv: list[str]) -> int:
    from pydoop_jobs.api import request_for
    from pydoop_jobs.cli.arguments import parser_for
    from pydoop_jobs.cli.console import Console
    from pydoop_jobs.engines.listener import Listener
    from pydoop_jobs.runner.lifecycle import carry_out

    inputs, given = parser_for(name).inputs_and_options(argv)
    listener = Listener() if given.get("quiet") else Console()
    carry_out(request_for(name, sys.stdout.buffer), inputs or None, given, listener)
    return 0
