"""The columns that read times, clients, requests and URLs. What they give is text that fits in a row."""

import random
from functools import cache

from inputs import exact_buffer

from fastparse.columns import Field, Joined
from fastparse.decimals import DecimalNumber
from fastparse.digests import KEY_BYTES
from fastparse.formats import TsvPrinter
from fastparse.functions import Called
from fastparse.lines import Lines
from fastparse.memo import Memo
from fastparse.numbers import Id, Seconds
from fastparse.places import ClientAddress, ClientText
from fastparse.predicates import Between, Wildcard
from fastparse.query import Query
from fastparse.regexes import Regex
from fastparse.requests import Method, Respaced, Target
from fastparse.scanner import Scanner
from fastparse.shapes import Shape, Shaped
from fastparse.sinks import Printing
from fastparse.times import DateOrder, Instant, Time, Week
from fastparse.urls import Host, Page, Parameter, Path, WithQuery
from pydoop_jobs.layouts.zones import zone_table

_ZONE = zone_table("Australia/Lord_Howe")
SEEDS = [
    text.encode()
    for text in (
        "2013-07-21T09:30:01.123+08:00\n2013-07-21T09:30:02.4+08:00",
        "21/Jul/2013:09:30:01 -0700\n21/Jul/2013:23:59:60 -0700",
        "Sun Jul 21 09:30:01 GMT+8 2013",
        "Jul 21, 2013 @ 9:30 PM UTC (x)",
        "2013年7月21日 下午9点30分",
        "9999-12-31 23:59:59Z",
        "1374370201.5\n1.374370201e+12",
        "10.0.0.1:80\x01unknown, ([2001:db8::1]:4, 1.2.3.4)",
        "::ffff:1.2.3.4%eth0",
        "GET http://h//a%E7%89%9B\\xC4%2F.JS;jsessionid=1 HTTP/1.1\x01?b",
        "/%C5%A3%81@%00\x01a%2520b+c",
        "999999999999999999\n12.0",
        "-1,234.50e-2\n.5",
        "//u@[::1]:8/?a&q=%E7%89%9B+&q+r=%C5%A3#q=",
    )
]
TOKENS = [
    *(bytes([byte]) for byte in b" \n\x01:.,-+/%?&=#eT[]\\"),
    b"%E7",
    b"\\x",
    b"PM",
    b"::",
    b"\xc2\xa0",
    b"00",
]
MAX_BYTES = 96


def _memo():
    return Memo(random.Random(1).randbytes(KEY_BYTES), 1 << 16)


@cache
def _reader():
    columns = [first := Field(0), second := Field(1)]
    columns += (times := [Time(first), *(Time(first, order, _ZONE, True) for order in list(DateOrder)[1:])])
    columns += [Instant(times[1]), target := Target(first), Method(first), WithQuery(target, second)]
    columns += [Path(first), Path(target), Path(first, "gbk"), Page(first), Page(target)]
    columns += [Respaced(first, True), Respaced(second, False), Id(first), Seconds(first, 9)]
    columns += [Shaped(first, shape) for shape in Shape]
    columns += [
        Week(times[0]),
        Host(first),
        Host(second, True),
        Parameter(first, b"q"),
        Parameter(first, b"q r", "gbk"),
    ]
    columns += [number := DecimalNumber(first), Called(first, lambda text: text and text[::-1], _memo())]
    predicates = [Between(number, 0, 1), Wildcard(second, [b"a", b"%2", b"", b"0" * 40, b"c"])]
    predicates += [Regex(first, b"ab+c|%E7", [b"%E7", b"a" * 70], _memo())]
    client = ClientAddress(second, first, second)
    key = Joined(b"\t", *columns, address := ClientText(client))
    printer = TsvPrinter(len(columns) + 1)
    scanner = Scanner(
        Lines(b"\x01"),
        [*columns, *predicates, client, address, key],
        [Query(0, [], [], Printing(printer, key))],
    )
    return scanner, printer, len(columns)


def _printed(text):
    scanner, printer, tabs = _reader()
    with exact_buffer(text) as view:
        scanner.scan(view)
    rows = printer.take().decode().split("\n")[:-1]
    assert all(row.count("\t") == tabs and "\r" not in row for row in rows)
    return rows


def run_case(data):
    """A time's pattern is learnt from the line before, which must not show."""
    rows, lines = _printed(data), data.splitlines()
    if len(lines) > 1:
        assert rows == [row for line in lines for row in _printed(line)]
    cells = rows[0].split("\t") if rows else ["-"] * 9
    return (
        "a client"
        if cells[-1] != "-"
        else "a request"
        if cells[8] != "-"
        else "a time"
        if cells[2] != cells[0]
        else "text"
    )
