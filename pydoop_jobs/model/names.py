"""The names in a job, and what they are read as."""

from enum import Enum, auto
from typing import NamedTuple

from pydoop_jobs.model.functions import Function

PLACES = ("country", "province", "city", "isp")
PERIODS = {"month": 7, "day": 10, "hour": 13}
AGENT_PARTS = ("browser", "os", "device")
OF_AN_AGENT = "agent:"  # before the key of a function that gives one of those
DEVICES = ("desktop", "mobile", "tablet", "bot")
PARAMETER = "param:"
# The role or column that each derived dimension is made from.
DERIVED = {
    **dict.fromkeys((*PERIODS, "week"), "time"),
    **dict.fromkeys(("path", "host", "page_id"), "url"),
    **dict.fromkeys(AGENT_PARTS, "user_agent"),
    "referer_host": "referer",
    **dict.fromkeys((*PLACES, "client_address"), "address"),
}


class Name(NamedTuple):
    """Of a column, a role or a derived dimension. A log's own column wins over the other two."""

    text: str
    is_role: bool = (
        False  # unless so: a built-in job's `day` is the time's, whatever a file calls its columns
    )
    is_optional: bool = False  # it is required only in a layout that has it
    function: Function | None = None  # if it was given in place of its name


class Type(Enum):
    IDENTITY = auto()  # it is only told apart from others
    NUMBER = auto()
    TIME = auto()  # as it prints
    INSTANT = auto()  # for order and lengths, whatever the zone


def made_from(key: str) -> str | None:
    """None if it is no derived dimension."""
    return "url" if key.startswith(PARAMETER) and key != PARAMETER else DERIVED.get(key)


def role(text: str) -> Name:
    return Name(text, is_role=True)


def as_name(name: str | Name | Function) -> Name:
    """As plain text, also for a member of the user's own enum."""
    if isinstance(name, Function):
        return Name(name.name, function=name)
    return name if isinstance(name, Name) else Name("".join(name) if isinstance(name, str) else str(name))


TIME = role("time")
