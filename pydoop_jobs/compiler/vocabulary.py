"""Which names a layout has, and what to say of one that it lacks."""

from collections.abc import Iterable

from pydoop_jobs.compiler.logged import WEB_COLUMNS, logged
from pydoop_jobs.layouts.layout import ROLES, Layout, Syntax, name_key
from pydoop_jobs.model.names import DERIVED, PARAMETER, Name, made_from

_VARIABLES = {"ip": "$remote_addr", "time": "$time_local", "url": "$request_uri"}
_IF_WEB = "; for a web server's log, with web = true, pages_only = true and aliases"
_MOST_NAMES_SHOWN = 80


def has(layout: Layout, name: str) -> bool:
    key = name_key(name)
    is_derived = (source := made_from(key)) is not None and has(layout, source)
    return key in dict(layout.roles) or is_derived or logged(layout, key) is not None


def parts_of(layout: Layout, name: str) -> tuple[str, ...]:
    """The dimensions that a name stands for: a role's columns, or else itself."""
    if name == "area" and not has(layout, name):
        return ("city",) if has(layout, "city") else ()
    is_client = name_key(name) == "address" and is_chosen(layout) and not layout.is_web
    return (name,) if is_client else layout.columns_of(name)


def is_chosen(layout: Layout) -> bool:
    """Whether the client's address may come from any of several columns."""
    return len(layout.columns_of("address")) > 1 or has(layout, "forwarded_for")


def is_own_column(layout: Layout, name: Name) -> bool:
    """Rather than a role or a derived dimension. It gives way to a role that it is itself a part of."""
    key = name_key(name.text)
    rival = "time" if key == "day" else key
    is_another = any(key in names and column != key for column, names in layout.aliases)
    if logged(layout, key) is None or (key in DERIVED and is_another) or (key == "host" and layout.is_web):
        return False
    if rival not in ROLES or not has(layout, rival):
        return True
    return not name.is_role and not any(layout.is_same(key, part) for part in layout.columns_of(rival))


def explain_absence(layout: Layout, name: str, functions: Iterable[str] = ()) -> str:
    from difflib import get_close_matches

    shared = [each for each in WEB_COLUMNS if layout.is_web and has(layout, each)]
    derived = [
        each for each in (*DERIVED, f"{PARAMETER}NAME") if each != "client_address" and has(layout, each)
    ]
    valid = [*shared, *derived * layout.is_web, *filter(None, layout.columns), *dict(layout.words), *derived]
    valid = list(dict.fromkeys([*functions, *valid]))
    lacking = made_from(name_key(name)) or ("address" if name == "area" else name)
    if layout.name == "--log-format" and lacking in _VARIABLES:
        return f"--log-format has no {lacking}. If it has another name, write {_VARIABLES[lacking]} for it"
    if layout.syntax is not Syntax.JSON:
        more = ", and col0, col1, ... for a field by number"
    elif {"log", "stream"} <= set(layout.columns):
        more = (
            ". It looks like Docker's json-file log. Pipe `jq -j .log FILE` into the job, with - as its INPUT"
        )
    else:
        more = f'. Give --layout a TOML file with syntax = "json" and {lacking} = "KEY"{_IF_WEB}' * (
            lacking in ROLES
        )
    guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name, valid, 1))
    owner = f"its header, which decides the {layout.name} layout's columns," if layout.header else ""
    owner = owner if owner and layout.syntax is Syntax.SEPARATED else f"the {layout.name} layout"
    return f"{owner} has no {lacking!r}.{guess} Valid names: {', '.join(valid[:_MOST_NAMES_SHOWN])}{more}"


def alternatives(name: str) -> list[str]:
    """The columns of which any one would give this dimension."""
    source = "city" if name_key(name) == "area" else made_from(name_key(name))
    return [name, *alternatives(source)] if source else [name]
