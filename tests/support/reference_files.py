"""The reference's reading of a file: its layout, its rows, and which of them are titles and headers."""

import csv
import io
import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from support.reference_times import written

COLUMNS = """id url referer keyword type guid page_type module_id link_id attached_info session_id tracker_u
    tracker_type ip tracker_src cookie order_code track_time end_user_id first_link session_view_no product_id
    merchant_id province_id city_id fee edm_activity edm_email edm_job_id user_agent platform internal_keyword
    result_sum current_page link_position button_position""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Layout:
    """What a layout's TOML file says. With no columns, each file's header gives them."""

    separator: bytes = b""
    columns: list = field(default_factory=list)
    roles: dict = field(default_factory=dict)  # each a list of names
    words: dict = field(default_factory=dict)
    quoting: str = "none"
    min_fields: int | None = None
    other_separator: bytes = b""
    other_min_fields: int = 2
    max_fields: int | None = None  # 0 for any number
    is_web: bool = False
    pages_only: bool = False
    # What one file has shown:
    from_header: bool = False
    date_order: str = ""

    @cached_property
    def numbers(self):
        return {plain_name(name): number for number, name in enumerate(self.columns)}

    @property
    def fewest_fields(self):
        return (0 if self.from_header else len(self.columns)) if self.min_fields is None else self.min_fields

    def fields(self, line):
        """Of a line that is not CSV."""
        if self.is_web:
            return _combined_fields(line)
        separator, other = self.separator, self.other_separator
        if other and separator not in line and line.count(other) + 1 >= self.other_min_fields:
            separator = other
        return line.split(separator) if self.quoting == "none" else _server_fields(line)


class Misshapen(list):
    """The values of a line that lacks its layout's shape."""


_QUOTED = rb'"((?:\\.|[^"\\])*)"'
_PROXIES = rb"\(?(?:(?:[0-9.]{7,}|unknown), )*"
_COMBINED = re.compile(
    rb"(?:\w{3} +\d+ [\d:]{8} \S+ \S+: )??(?:([-\w.:]+) +)??"  # a syslog stamp, a virtual host
    rb"(%s[-\w.:\[\]]+) +(-|[a-z]+) +(.+?) +\[([^]]*)\] +%s +(\d{3}|-) +(-|-?[\d.]+)"
    rb"(?: +%s +%s(?: +%s)?(?: +[^\"]*)?| *)" % (_PROXIES, *[_QUOTED] * 4)
)


def _combined_fields(line):
    found = _COMBINED.fullmatch(line)
    if not found:
        return Misshapen([line])
    host, *fields = found.groups(b"")
    return [*fields, host]


def _server_fields(line):
    found = re.findall(rb"(?:%s|\[([^]]*)\]|(%s[^ ]+))(?: +|$)" % (_QUOTED, _PROXIES), line)
    is_open = any(bare.startswith(b'"') for *_, bare in found)
    return (Misshapen if is_open else list)(map(b"".join, found))


TRACK = Layout(
    b"\x01",
    COLUMNS,
    {
        "visitor": ["guid"],
        "visit": ["session_id"],
        "address": ["ip"],
        "time": ["track_time"],
        "area": ["city_id"],
    },
    min_fields=2,
    other_separator=b"\t",
    other_min_fields=14,
    max_fields=0,
)
COMBINED = Layout(
    b" ",
    "ip identity user time request status bytes referer user_agent forwarded_for host".split(),  # noqa: SIM905
    {"visitor": ["ip", "user_agent"], "address": ["ip"]},
    {"method": ["request", 0], "url": ["request", 1]},
    "access-log",
    is_web=True,
    pages_only=True,
)
CSV = Layout(roles={"time": ["col0"]}, quoting="csv")


@lru_cache(1 << 10)
def plain_name(name):
    return re.sub("[ -]", "_", name.strip().lower())


@lru_cache(1 << 16)
def printed(text):
    """None for a missing value."""
    text = text.strip(b" ")
    if text in (b"", b"-", b"\\N", b"null", b"NULL"):
        return None
    decoded = text.decode(errors="surrogateescape")
    return re.sub("[\t\r\n\udc80-\udcff]", lambda found: f"%{ord(found[0]) & 255:02X}", decoded)


def read(file, layout):
    """The layout as this file has it, and each row's values: None for a row that is no data."""
    file = file.removeprefix(b"\xef\xbb\xbf")
    if layout.quoting == "csv":
        separators = [layout.separator] if layout.separator else [b",", b";", b"\t", b"|"]
        rows = max((_csv_rows(file, each) for each in separators), key=lambda rows: sum(map(len, rows)))
        rows = [row if b"".join(row).strip(b" ") else [] for row in rows]
    else:
        blank = b" " + layout.separator + layout.other_separator
        lines = [line.lstrip(b"\0") for line in file.splitlines()]
        rows = [layout.fields(line) if line.strip(blank) else [] for line in lines]
    rows = [type(row)(map(printed, row)) for row in rows]
    if not layout.columns:
        layout, rows = _below_header(layout, rows)
    elif layout.quoting != "access-log":
        rows = _below_titles(layout, rows)
    if layout.quoting == "none" and layout.max_fields is None:
        width = len(layout.columns)
        is_exact = any(len(row) == width and not _is_header(layout, row) for row in rows)
        layout = replace(layout, max_fields=width * is_exact)
    return layout, [
        None if not row or _is_header(layout, row) or _is_comment(layout, row) else row for row in rows
    ]


def _csv_rows(file, separator):
    text = io.StringIO(file.decode("latin-1"), newline="")
    rows = csv.reader(text, delimiter=separator.decode(), skipinitialspace=True)
    return [[cell.encode("latin-1") for cell in row] for row in rows]


def _filled(row):
    return sum(map(bool, row))


def _is_header(layout, row):
    if layout.quoting == "access-log" or not layout.columns:
        return False
    cells = [plain_name(cell or "").rpartition(".")[2] for cell in row[: len(layout.columns)]]
    return cells == list(map(plain_name, layout.columns))


def _is_comment(layout, row):
    if not (row[0] or "").startswith("#"):
        return False
    if row[0].startswith(("#Fields:", "#Version:")) or isinstance(row, Misshapen):
        return True
    number = layout.numbers.get(plain_name(layout.roles.get("time", ["time"])[0]), len(row))
    try:
        if row[0].startswith("# ") and number < len(row) and row[number]:
            written(row[number], "dmy")
    except ValueError:
        return True
    return len(row) < layout.fewest_fields


def _below_titles(layout, rows):
    for number, row in enumerate(rows[:30]):
        if _is_header(layout, row):
            return [[]] * number + rows[number:]
        if _filled(row) > min(2, layout.fewest_fields - 1):
            break
    return rows


def _below_header(layout, rows):
    """A title has two values at most. The first fuller row is the header, unless it starts with a date."""
    first = next(number for number, row in enumerate(rows) if _filled(row) > 2)
    is_dated = re.match(r"\d+[-/.]\d+[-/.]\d+", rows[first][0] or "")
    columns = [] if is_dated else [name or "" for name in rows[first]]
    return replace(layout, columns=columns, from_header=True), [[]] * first + rows[first:]
