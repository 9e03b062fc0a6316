"""Says what a file that could not be read looks like, and what to type."""

import re

from pydoop_jobs.errors import InputError
from pydoop_jobs.layouts.cutting import splitter_of
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.layouts.loading import BUILT_IN, load_layout
from pydoop_jobs.reading.probe import recognise
from pydoop_jobs.reading.spreadsheets import first_rows
from pydoop_jobs.reading.text import Text

_OWN_LAYOUT = "describe it in a TOML file for --layout"
_LOOKS = (
    (
        r"^(\d{4}/\d\d/\d\d [\d:]{8} \[\w+\] \d+#|\[\w{3} \w{3} [ \d:.]+\] \[[\w:]+\])",
        "a web server's error log. Leave it out, as with 'FOLDER/*access*'",
    ),
    (
        r'^\{(?=.*"log" ?:).*"stream" ?:',
        "Docker's json-file log. Pipe `jq -j .log FILE` into the job, with - as its INPUT",
    ),
    (r"\A\s*\[\s*(\{|\Z)", "a JSON array, not JSON lines. `jq -c '.[]'` converts it"),
    (r'\A\s*\{\s*\n\s*"', "indented JSON, not JSON lines. `jq -c .` converts it"),
    (r"\A\s*<[!?a-zA-Z]", "HTML or XML. Leave it out"),
    (r'^[^{"]{1,200}: \{"', "JSON behind a syslog stamp. Cut that off, as with sed 's/^[^{]*//'"),
    (
        r'^[^#{].*(\d\d/\w{3}/\d{4}:\d\d:|"[A-Z]{3,7} \S+ HTTP/\d)',
        "an access log in a format of its own. Give --log-format with nginx's log_format or Apache's "
        "LogFormat, or the like in nginx's variables",
    ),
    (
        r"^\d{4}-\d\d-\d\d[ \t]\d\d:\d\d:\d\d[ \t].*[ \t](GET|POST)[ \t]",
        f"a W3C log that has lost its #Fields line. Put that back, or {_OWN_LAYOUT}",
    ),
)


def advice_on(text: Text, tried: tuple[Layout, ...], may_omit_layout: bool = False) -> str:
    """A sentence, or nothing for a file that does look as it should."""
    head = text.whole_lines().decode(errors="replace")
    lines = [line[:2000] for line in head.splitlines()[:20] if line.strip()]
    fit = recognise(text, map(load_layout, BUILT_IN))
    if fit and (fit.layout.name in (each.name for each in tried) or not (tried and _is_built_in(tried[0]))):
        return ""
    if not fit and tried and not _is_built_in(tried[0]):
        return ""
    or_none = ", or no --layout" * may_omit_layout
    if fit and fit.layout.name != "jsonl":
        return f"It looks like the {fit.layout.name} layout: give --layout {fit.layout.name}{or_none}."
    for pattern, looks in _LOOKS:
        if 2 * len(re.findall(pattern, "\n".join(lines), re.M)) > len(lines) * pattern.startswith("^"):
            return f"It looks like {looks}."
    if fit:
        return f"It looks like JSON lines: give --layout json{or_none}."
    return _advice_on_json(text) or _advice_on_table(text)


def _advice_on_json(text: Text) -> str:
    faults = (
        splitter_of(load_layout("jsonl")).faults(text.whole_lines()) if text.head.startswith(b"{") else []
    )
    for complaint, value in filter(None, faults):
        shown = value.decode(errors="replace")
        return f"It looks like JSON lines, but {complaint} {shown!r}. In nginx, put each variable in quotes."
    return ""


def _is_built_in(layout: Layout) -> bool:
    return layout.name in BUILT_IN


def _advice_on_table(text: Text) -> str:
    try:
        layout, rows = first_rows(text, load_layout("csv"))[0]
    except InputError as error:
        return f"As CSV, {error}."
    if len(widths := {len(cells) for _, cells in rows[1:] or rows}) != 1 or widths == {1}:
        return f"If it is a log, give the server's format to --log-format, or {_OWN_LAYOUT}."
    return (
        f"It looks like {widths.pop()} fields separated by {layout.separator.decode()!r}, with no clear "
        f"header: give --layout csv or the server's --log-format, or {_OWN_LAYOUT}."
    )
