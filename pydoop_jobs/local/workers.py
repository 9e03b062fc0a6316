"""Runs tasks side by side: threads for the kernel, which frees the GIL, and processes for users' Python."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydoop_jobs.errors import JobError

T = TypeVar("T")
_TICK = 0.1


class _Cancelled(BaseException):
    pass


class Workers:
    def __init__(self, count: int, tick: Callable[[], None]) -> None:
        self._count, self._tick = count, tick
        self._errors: list[BaseException] = []

    def stop_if_cancelled(self) -> None:
        """Tasks call this often, to end when another has failed or the user has stopped the run."""
        if self._errors:
            raise _Cancelled

    def in_threads(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        waiting, results = iter(list(enumerate(tasks))), {}

        def work() -> None:
            try:
                for number, task in waiting:
                    results[number] = task()
            except BaseException as error:
                self._errors.append(error)

        threads = [threading.Thread(target=work, daemon=True) for _ in tasks[: self._count]]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join(_TICK)
                while thread.is_alive():
                    self._tick()
                    thread.join(_TICK)
        except BaseException as error:
            self._errors.insert(0, error)
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(5)  # so that none is still writing when its folder is removed
        if self._errors:
            raise self._errors[0]
        return [results[number] for number in range(len(tasks))]

    def in_processes(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """All at once, each in a forked process."""
        import multiprocessing
        from multiprocessing.connection import wait

        forking, processes, results = multiprocessing.get_context("fork"), [], {}
        numbers: dict[Any, int] = {}
        try:
            for number, task in enumerate(tasks):
                receiver, sender = forking.Pipe(duplex=False)
                process = forking.Process(target=_report, args=(task, sender))
                process.start()
                processes.append(process)
                sender.close()
                numbers[receiver] = number
            while numbers:
                ready: Any = wait(list(numbers))[0]
                number = numbers.pop(ready)
                try:
                    error, results[number] = ready.recv()
                except EOFError:
                    processes[number].join()
                    error = JobError(
                        f"a map task's process ended early, with status {processes[number].exitcode}"
                    )
                if error:
                    raise error
        finally:
            for process in processes:
                process.kill()
                process.join()
        return [results[number] for number in range(len(tasks))]


def _report(task: Callable[[], Any], sender: Any) -> None:
    outcome: tuple[BaseException | None, Any]
    sys.stdout = sys.stderr  # a stray print() must not end up in the result
    os.dup2(2, 1)
    try:
        outcome = None, task()
    except BaseException as error:
        outcome = (
            error if isinstance(error, JobError | OSError) else JobError(f"a map task failed: {error!r}"),
            None,
        )
    sender.send(outcome)
