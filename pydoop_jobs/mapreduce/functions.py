"""Gives a task the Python functions behind its dimensions, in the form in which the kernel calls them."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from pydoop_jobs.compiler.stages import Stage
from pydoop_jobs.errors import JobError
from pydoop_jobs.model.functions import Function
from pydoop_jobs.model.names import OF_AN_AGENT

Called = Callable[[str | None], object]

_MOST_SHARED = 1 << 16  # answers that a run's threads have in common, behind each one's own
_users: "WeakKeyDictionary[Function, Called]" = WeakKeyDictionary()
_lock = threading.Lock()


def function_for(stage: Stage, key: str) -> Called:
    with _lock:
        if key.startswith(OF_AN_AGENT):
            return _of_an_agent(key.removeprefix(OF_AN_AGENT), stage.agent_rules)
        function = next(question.functions[key] for question in stage.questions if key in question.functions)
        if function not in _users:
            answer = _blamed(function.name, function.apply or _in_the_script(function.name, stage))
            _users[function] = _taking_turns(lru_cache(_MOST_SHARED)(answer))
        return _users[function]


@lru_cache(4)
def _of_an_agent(kind: str, rules: str) -> Called:
    from pydoop_jobs.agents import classifier, rules_path

    return lru_cache(_MOST_SHARED)(classifier(kind, rules or rules_path()))


def _in_the_script(name: str, stage: Stage) -> Function:
    from pydoop_jobs.mapreduce.job_file import functions_in

    assert stage.script
    return functions_in(stage.script)[name]


def _taking_turns(function: Called) -> Called:
    """Users' code may not expect threads."""
    lock = threading.Lock()

    def alone(value: str | None) -> object:
        with lock:
            return function(value)

    return alone


def _blamed(name: str, apply: Callable[[Any], object]) -> Called:
    def answer(value: str | None) -> object:
        try:
            return _as_text(apply(value))
        except (Exception, SystemExit) as error:
            from pydoop_jobs.mapreduce.user_code import user_traceback

            return JobError(f"{name} failed on {value!r:.300}:\n{user_traceback(error)}")

    return answer


def _as_text(answer: object) -> str | None:
    if answer is None or (isinstance(answer, float) and answer != answer):  # pandas' missing value
        return None
    if isinstance(answer, str):
        answer = str.encode(answer, errors="surrogateescape")
    return answer.decode(errors="surrogateescape") if isinstance(answer, bytes) else str(answer)
