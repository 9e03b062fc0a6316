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

_MOST_SHARED = 16 << 20  # bytes
_BESIDE_AN_ANSWER = 200
_users: "WeakKeyDictionary[Function, Called]" = WeakKeyDictionary()
_lock = threading.Lock()


class _Shared(dict[str | None, object]):
    """The answers that a run's threads have in common, behind each one's own."""

    words: object = None  # if there are some, the function gives None for any value that holds none

    def __init__(self, function: Called, most_bytes: int) -> None:
        self._function, self._most_bytes, self._bytes = function, min(most_bytes, _MOST_SHARED), 0

    __call__ = dict.__getitem__

    def __missing__(self, value: str | None) -> object:
        if self._bytes > self._most_bytes:
            self.clear()
            self._bytes = 0
        self[value] = answer = self._function(value)
        self._bytes += _BESIDE_AN_ANSWER + len(value or "") + (len(str(answer)) if answer else 0)
        return answer


def function_for(stage: Stage, key: str) -> Called:
    with _lock:
        if key.startswith(OF_AN_AGENT):
            return _of_an_agent(key.removeprefix(OF_AN_AGENT), stage.agent_rules, stage.memory // 4)
        function = next(question.functions[key] for question in stage.questions if key in question.functions)
        if function not in _users:
            answer = _blamed(function.name, function.apply or _in_the_script(function.name, stage))
            _users[function] = _taking_turns(_Shared(answer, stage.memory // 4))
        return _users[function]


@lru_cache(4)
def _of_an_agent(kind: str, rules: str, most_bytes: int) -> Called:
    from pydoop_jobs.agents import classifier, robots_words, rules_path

    path = rules or rules_path()
    shared = _Shared(classifier(kind, path), most_bytes)
    shared.words = robots_words(path) if kind == "bot" else None
    return shared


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
    if isinstance(answer, str):
        answer = str.encode(answer, errors="surrogateescape")
    if isinstance(answer, bytes):
        return answer.decode(errors="surrogateescape")
    text = str(answer)
    if text in ("None", "nan", "NaN", "<NA>", "NaT"):  # also NumPy's and pandas' missing values
        return None
    if text.endswith(">") and " at 0x" in text:
        raise TypeError(f"it must return a text, a number or None, not {text}")
    return text
