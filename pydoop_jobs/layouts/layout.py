"""A layout says how a log's lines split into fields and what the fields mean."""

import re
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from fastparse.quoting import Quoting
from fastparse.times import DateOrder

if TYPE_CHECKING:
    from pydoop_jobs.layouts.log_format import LogFormat

ROLES = ("visitor", "visit", "address", "forwarded_for", "time", "url", "referer", "area")
Key = int | tuple[str, ...]  # of a field: its number, or the names that a line may have it under
Names = tuple[tuple[str, tuple[str, ...]], ...]


class Syntax(Enum):
    SEPARATED = "separated"
    JSON = "json"
    W3C = "w3c"


class Layout(NamedTuple):
    name: str
    separator: bytes  # empty until a CSV file has shown its own
    columns: tuple[str, ...]  # the same, and for JSON and W3C's format
    roles: Names = ()
    words: tuple[tuple[str, tuple[str, int]], ...] = ()
    quoting: Quoting = Quoting.NONE
    other_separator: bytes = b""
    other_min_fields: int = 2
    min_fields: int = 0
    max_fields: int | None = None  # 0 for any number; None leaves it to each file's head
    syntax: Syntax = Syntax.SEPARATED
    forms: tuple["LogFormat", ...] = ()  # the server's format string: alone, and behind each prefix
    extras: tuple[str, ...] = ()  # a form's columns that have no number
    aliases: Names = ()
    shapes: tuple[tuple[str, str], ...] = ()
    ids: tuple[str, ...] = ()
    no_requests: Names = ()  # how a column starts on lines that hold no request
    is_web: bool = False
    is_utc: bool = False
    pages_only: bool = False
    # From a run's options:
    date_order: DateOrder = DateOrder.UNKNOWN
    zone: bytes = b""
    encoding: str = ""
    # From a file's head:
    header: tuple[str, ...] = ()
    misfit: tuple[str, int] | None = None  # why none of its lines is read: a complaint about a field

    @property
    def is_table(self) -> bool:
        """CSV whose header is still to name the columns."""
        return self.quoting == Quoting.CSV and not self.columns

    @property
    def kind(self) -> str:
        """Layouts of one kind have the same columns, so their files can share a result."""
        return "web" if self.is_web else self.name

    @property
    def splits(self) -> bool:
        """Whether a file can be entered midway. In CSV a line end may be in quotes."""
        return self.quoting != Quoting.CSV and self.syntax is not Syntax.W3C and not self.encoding

    def field(self, name: str) -> Key | None:
        key, numbers = name_key(name), _field_numbers(self.columns, self.syntax is Syntax.SEPARATED)
        logged = dict(self.aliases).get(key)
        if self.syntax is Syntax.JSON:
            own = json_keys(self.columns[numbers[key]]) if key in numbers else None
            return own if logged is None else logged or None
        for each in logged or (key,):
            if each in numbers or each in self.extras:
                return numbers.get(each, (each,))
        return int(key[3:]) if key.startswith("col") and re.fullmatch("[0-9]{1,6}", key[3:]) else None

    def field_number(self, name: str) -> int | None:
        return field if isinstance(field := self.field(name), int) else None

    def is_same(self, name: str, other: str) -> bool:
        field = self.field(name)
        return name_key(name) == name_key(other) or (field is not None and field == self.field(other))

    def columns_of(self, role: str) -> tuple[str, ...]:
        """A role that is not declared is played by the column of its name."""
        return dict(self.roles).get(name_key(role), (role,))

    def describe(self) -> str:
        marks = [] if self.is_web else filter(None, (self.separator, self.other_separator))
        between = " or ".join(repr(mark.decode()) for mark in marks)
        return f"the {self.name} layout" + (f" (fields separated by {between})" if between else "")


@lru_cache(4096)
def name_key(name: str) -> str:
    """Names match whatever their letter case, and with spaces or hyphens for underscores."""
    if name.lstrip()[:6].lower() == "param:":  # but a URL's parameter is taken as it is
        return f"param:{name.strip()[6:].lstrip()}"
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def json_keys(name: str) -> tuple[str, ...]:
    """The kernel knows the cases of ASCII letters alone, so others are also sought as they were written."""
    as_written = re.sub(r"[\s_-]+", "_", re.sub("[A-Z]+", lambda found: found[0].lower(), name.strip()))
    return tuple(dict.fromkeys([name_key(name), as_written]))


@lru_cache(16)
def _field_numbers(columns: tuple[str, ...], may_name_a_table: bool) -> dict[str, int]:
    """Hive puts its table's name before each column's."""
    numbered = [(name_key(column), number) for number, column in enumerate(columns)][::-1]
    tables = {name.rpartition(".")[0] for name, _ in numbered if name}
    bare = [(name.rpartition(".")[2], number) for name, number in numbered]
    return dict(bare * (may_name_a_table and len(tables) == 1) + numbered)
