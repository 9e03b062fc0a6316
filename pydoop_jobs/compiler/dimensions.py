"""What the names in a question mean in a layout."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from fastparse.columns import Column, Field, Joined, Presence, Sought, WhereMissing, value_of
from fastparse.decimals import DecimalNumber
from fastparse.digests import Digest
from fastparse.numbers import Id
from fastparse.quoting import Quoting
from fastparse.times import Instant, Period, Time, Week
from fastparse.urls import Host, Page, PageId, Parameter, Path
from pydoop_jobs.compiler.expressions import Expression, call, with_parts
from pydoop_jobs.compiler.logged import NOTHING, WEB_COLUMNS, WHERE_LOGGED, either, logged
from pydoop_jobs.compiler.vocabulary import has, is_chosen, is_own_column, parts_of
from pydoop_jobs.layouts.layout import ROLES, Layout, Syntax, json_keys, name_key
from pydoop_jobs.model.functions import Function
from pydoop_jobs.model.job import Mark
from pydoop_jobs.model.names import (
    AGENT_PARTS,
    OF_AN_AGENT,
    PARAMETER,
    PERIODS,
    PLACES,
    Name,
    Type,
    as_name,
    made_from,
)

_PRINTED_TAB = b"%09"
_OFTEN_LOGGED = ("week", "host", *AGENT_PARTS)  # derived dimensions that programs also write as keys


def absent(name: str) -> Column:
    """Stands in an expression for a column that the layout lacks."""
    raise LookupError(name)


def region(client: Column, ip_table: str) -> Column:
    from fastparse.places import ClientAddress, Region
    from fastparse.ranges import RangeTable

    assert isinstance(client, ClientAddress)
    return Region(client, RangeTable(ip_table))


def called(source: Column, function: Callable[[str | None], object], key: bytes, memo_bytes: int) -> Column:
    from fastparse.functions import Called
    from fastparse.memo import Memo

    return Called(source, function, Memo(key, memo_bytes), getattr(function, "words", None))


def function_named(key: str) -> Column:
    """Stands in an expression for a function, which only a task has."""
    raise LookupError(key)


def joined(parts: Iterable[Expression], between: bytes = b"\t") -> Expression:
    first, *others = parts
    return call(Joined, between, first, *others) if others else first


class Dimensions:
    def __init__(
        self,
        layout: Layout,
        ip_table: str,
        digest_key: bytes,
        memo_bytes: int,
        functions: Mapping[str, Function],
    ) -> None:
        self._layout, self._ip_table, self._functions = layout, ip_table, functions
        self.memo = digest_key, memo_bytes  # for a cache of answers
        self.checked: dict[Expression, str] = {}  # those that can hold a bad value, and their names
        self.sought: dict[Expression, str] = {}  # those that only the lines can show to be there
        self.unforeseen: dict[Expression, str] = {}  # keys that were taken not to be there
        self._readers: dict[Type, Callable[[Name], Expression]] = {
            Type.IDENTITY: lambda name: call(Digest, self.text(name, is_printed=False), digest_key),
            Type.NUMBER: lambda name: self._checked(call(DecimalNumber, self.tested(name)), name.text),
            Type.TIME: self.text,
            Type.INSTANT: lambda name: call(Instant, self.text(name)),
        }

    def typed(self, name: Name, wanted: Type) -> Expression:
        return self._readers[wanted](name)

    def text(self, name: Name, is_printed: bool = True) -> Expression:
        layout, key = self._layout, name_key(name.text)
        if self._is_function(name):
            return self._through(key)
        if is_own_column(layout, name):
            return self.time() if self._is_the_time(key) else self._asked_for(name, self._column(key))
        if not has(layout, key):
            if key == "area" and has(layout, "city"):
                return self.text(Name("city"))
            is_reserved = key in ROLES or (made_from(key) and key not in _OFTEN_LOGGED)
            is_key = layout.syntax is Syntax.JSON and not is_reserved
            if is_key and (source := made_from(key)):
                self.take_as_absent(Name(source))
            return (
                self._sought(call(Field, json_keys(name.text)), name.text)
                if is_key
                else self._absent(name.text)
            )
        if key == "time":
            return self.time()
        if made_from(key):
            if key in _OFTEN_LOGGED and logged(layout, key) is None:
                self.take_as_absent(name)
            return self._derived(name, key)
        if key == "visitor" or (key == "address" and is_chosen(layout)):
            return self._with_the_client(key, is_printed)
        return self._asked_for(name, self._role(key))

    def tested(self, name: Name) -> Expression:
        """A condition on what a server does not log would silently choose all lines or none."""
        column = self.text(name)
        is_shared = (
            self._layout.is_web and name_key(name.text) in WEB_COLUMNS and column.kind not in (Time, called)
        )
        return self._sought(column, name.text) if is_shared else column

    def single(self, name: Name) -> Expression:
        """One column of a result. Roles are spelled out by then, so this may be a role's namesake."""
        is_part = len(parts_of(self._layout, name.text)) > 1 and name_key(name.text) != "time"
        return self._column(name.text) if is_part else self.text(name)

    def marked(self, marks: Iterable[Mark], name: Name, column: Expression) -> Expression:
        for marked, other, mark in marks:
            if name_key(name.text) == marked and has(self._layout, other.text):
                return call(WhereMissing, column, self.text(other), mark.encode())
        return column

    def is_derived(self, name: Name) -> bool:
        layout = self._layout
        return has(layout, name.text) and not (self._is_function(name) or is_own_column(layout, name))

    def take_as_absent(self, name: Name) -> None:
        """JSON may show a key only after its head, which must then not pass unseen."""
        if self._layout.syntax is Syntax.JSON:
            self.unforeseen[call(Sought, call(Presence, json_keys(name.text)), False)] = name.text

    def is_logged(self, name: Name, may_come_later: bool) -> bool:
        """As far as a file's head shows; or, if it `may_come_later`, as far as that rules it out."""
        parts = list(with_parts([self.text(name)]))
        kinds, is_keyed = {each.kind for each in parts}, self._layout.syntax is Syntax.JSON
        is_unseen = is_keyed and any(each.kind is Sought and not each.arguments[1] for each in parts)
        return bool(kinds & {Field, Presence}) and absent not in kinds and (may_come_later or not is_unseen)

    def as_printed(self, name: Name, value: bytes) -> bytes:
        """A value in a condition, as if it had been logged."""
        if self.holds_addresses(name) and b"/" not in value:
            from fastparse.places import ClientAddress, ClientText

            if (address := value_of(value, partial(ClientAddress, None), ClientText)) != b"-":
                return address
        return value_of(value, *[Id] * (name_key(name.text) in self._layout.ids))

    def is_client(self, name: Name) -> bool:
        key = name_key(name.text)
        is_role = key == "address" and has(self._layout, key) and not is_own_column(self._layout, name)
        return (is_role or (key == "ip" and self._layout.is_web)) and not self._is_function(name)

    def holds_addresses(self, name: Name) -> bool:
        layout = self._layout
        columns = ("ip", *layout.columns_of("address"), *layout.columns_of("forwarded_for"))
        is_listed = any(layout.is_same(name.text, each) for each in columns if each != "address")
        return self.is_client(name) or (is_listed and not self._is_function(name))

    def address_in(self, name: Name, column: Expression) -> Expression:
        from fastparse.places import ClientAddress

        return self._client() if self.is_client(name) else call(ClientAddress, None, column)

    def of_the_agent(self, key: str) -> Expression:
        return self._called(self.tested(Name("user_agent")), OF_AN_AGENT + key)

    def time(self) -> Expression:
        layout = self._layout
        time = call(Time, self._role("time"), layout.date_order, layout.zone, layout.is_utc)
        return self._checked(time, " and ".join(layout.columns_of("time")))

    def needed_time(self) -> list[Expression]:
        """In a web server's JSON the time may be under a key that is not known."""
        is_keyed = self._layout.is_web and self._layout.syntax is Syntax.JSON
        return [self._sought(self._role("time"), "time")] if is_keyed else []

    def proofs(self) -> list[Expression]:
        """What every line must have in good shape, whatever is asked. A format string checks its own."""
        layout, shapes = self._layout, dict(self._layout.shapes)
        proofs = []
        # Any text has spaces: only a time in its place shows an access log.
        if "time" in shapes.values() or layout.quoting == Quoting.ACCESS_LOG:
            proofs.append(self.time())
        for name, shape in shapes.items():
            if shape != "time" and not layout.forms:
                from fastparse.shapes import Shape, Shaped

                proofs.append(self._checked(call(Shaped, self._logged(name), Shape[shape.upper()]), name))
        return [each for each in proofs if not any(part.kind is absent for part in with_parts([each]))]

    def page(self) -> Expression | None:
        """Missing on the lines that are no request for a page, if those are left out."""
        is_filtered = self._layout.pages_only and has(self._layout, "url")
        return call(Page, self._role("url", _PRINTED_TAB)) if is_filtered else None

    def _is_function(self, name: Name) -> bool:
        return name_key(name.text) in self._functions and not name.is_role

    def _through(self, key: str) -> Expression:
        """A function may be named as its own source is."""
        functions = self._functions
        self._functions = {other: each for other, each in functions.items() if other != key}
        try:
            source = self.tested(as_name(functions[key].source))
        finally:
            self._functions = functions
        return self._checked(self._called(source, key), key)

    def _called(self, source: Expression, key: str) -> Expression:
        if source.kind is Field and self._layout.quoting != Quoting.CSV:  # only new values need be printable
            source = call(Presence, *source.arguments)
        return call(called, source, call(function_named, key), *self.memo)

    def _derived(self, name: Name, key: str) -> Expression:
        layout, source = self._layout, made_from(key) or ""
        if source == "time":
            return call(Week, self.time()) if key == "week" else call(Period, self.time(), PERIODS[key])
        if source == "address":
            return self._from_address(key)
        if key in AGENT_PARTS:
            return self.of_the_agent(key)
        url = self._role(source, _PRINTED_TAB)
        if key.startswith(PARAMETER):
            wanted = key.removeprefix(PARAMETER).encode(errors="surrogateescape")
            return call(Parameter, url, wanted, layout.encoding)
        if key == "host":
            host = call(Host, url, False, True)
            if (own := logged(layout, key)) not in (None, NOTHING):
                host = either(call(Host, own, True), host) or NOTHING
            return self._asked_for(name, host)
        if key == "path":
            return call(Path, url, layout.encoding)
        return self._asked_for(name, call(PageId if key == "page_id" else Host, url))

    def _absent(self, name: str) -> Expression:
        """Lines that are all to be rejected, such as those above a `#Fields:`, need no columns."""
        return NOTHING if self._layout.misfit else call(absent, name)

    def _checked(self, expression: Expression, name: str) -> Expression:
        self.checked.setdefault(expression, name)
        return expression

    def _sought(self, column: Expression, name: str) -> Expression:
        field = self._layout.field(name) or (name_key(name),)
        is_there = isinstance(field, int) or not set(field).isdisjoint(map(name_key, self._layout.header))
        self.sought[sought := call(Sought, column, is_there and column != NOTHING)] = name
        return sought

    def _asked_for(self, name: Name, column: Expression) -> Expression:
        """Some of a web server's files may lack a column, but not all."""
        is_optional = self._layout.is_web and name_key(name.text) in WHERE_LOGGED and not name.is_role
        return self._sought(column, name.text) if is_optional else column

    def _is_the_time(self, key: str) -> bool:
        """A field that only its place makes the time, as in any CSV file, stays as it was logged."""
        names = self._layout.columns_of("time")
        return key not in PERIODS and names != ("col0",) and [key] == list(map(name_key, names))

    def _role(self, name: str, between: bytes = b"\t") -> Expression:
        return joined(map(self._column, self._layout.columns_of(name)), between)

    def _column(self, name: str) -> Expression:
        is_client = self._layout.is_web and name_key(name) == "ip"
        return self._client_or_name(is_printed=True) if is_client else self._logged(name)

    def _logged(self, name: str) -> Expression:
        column = logged(self._layout, name) or self._absent(name)
        is_key = self._layout.syntax is Syntax.JSON and not self._layout.is_web and column.kind is not absent
        return self._sought(column, name) if is_key else column

    def _with_the_client(self, role: str, is_printed: bool) -> Expression:
        """The columns that hold addresses count as one, and as the client's, however that was logged."""
        layout = self._layout
        addresses = (*layout.columns_of("address"), *layout.columns_of("forwarded_for"))
        parts = (
            self._client_or_name(is_printed)
            if has(layout, "address") and any(layout.is_same(part, each) for each in addresses)
            else self._column(part)
            for part in layout.columns_of(role)
        )
        return joined(dict.fromkeys(parts))

    def _client_or_name(self, is_printed: bool) -> Expression:
        """A server that looks its clients up logs their names."""
        from fastparse.places import ClientText

        client = call(ClientText, self._client()) if is_printed else self._client()
        return either(client, *map(self._logged, self._layout.columns_of("address"))) or client

    def _client(self) -> Expression:
        from fastparse.places import ClientAddress

        layout = self._layout
        forwarded = either(*(logged(layout, each) for each in layout.columns_of("forwarded_for")))
        peers = map(self._logged, layout.columns_of("address"))
        return call(ClientAddress, None if forwarded == NOTHING else forwarded, *peers)

    def _from_address(self, key: str) -> Expression:
        from fastparse.places import RegionPart

        if key == "client_address":
            return self._client()
        return call(RegionPart, call(region, self._client(), self._ip_table), PLACES.index(key))
