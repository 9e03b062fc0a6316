"""A user's Python function as a dimension."""

from collections.abc import Callable, Iterable
from typing import Any

from pydoop_jobs.errors import UsageError
from pydoop_jobs.layouts.layout import ROLES, name_key


class Function:
    """Still callable, so that its owner can test it. `apply` is None for one that a job file defines."""

    def __init__(self, name: str, source: "str | Function", apply: Callable[[Any], object] | None) -> None:
        self.name, self.source, self.apply = name, source, apply

    def __call__(self, value: str | None) -> object:
        assert self.apply
        return self.apply(value)


def dimension(source: str | Function, name: str = "") -> Callable[[Callable[[Any], object]], Function]:
    """Makes a dimension of a function, which is called once for each different value of `source`.

    It gets a `str`, or None for a missing value, and returns None for one. It is named as the function is.
    """
    if not isinstance(source, str | Function):
        raise UsageError('@dimension needs the name of what the function reads, as in @dimension("path")')

    def declare(apply: Callable[[Any], object]) -> Function:
        own = "".join(name or getattr(apply, "__name__", ""))
        if not own.isidentifier():
            raise UsageError(f'a function of {source} needs a plain name: dimension(..., name="channel")')
        return Function(own, source if isinstance(source, Function) else "".join(source), apply)

    return declare


def with_their_sources(functions: Iterable[Function]) -> dict[str, Function]:
    """By their names' keys."""
    found: dict[str, Function] = {}
    for each in (waiting := list(functions)):
        key = name_key(each.name)
        if key in (*ROLES, "none", "client_address"):
            raise UsageError(f"a function cannot be named {each.name}, which has a meaning in every job")
        if found.setdefault(key, each).apply != each.apply:
            raise UsageError(f"two functions are named {each.name}")
        if isinstance(each.source, Function):
            waiting.append(each.source)
    return found
