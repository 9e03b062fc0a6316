"""Decimals, wildcards, networks, weeks, hosts and parameters, on awkward values and at a buffer's end."""

import random
from datetime import date, timedelta
from ipaddress import IPv4Address, IPv6Address, ip_network

import pytest
from support.kernel import check, fenced, scanned
from support.logs import line
from support.questions import CONDITIONS, NUMBERS, draw_site, draw_table
from support.reference import Question

from fastparse.lines import use_vector_path, vector_paths


def log_of(column, values):
    """Each line's `id` is its value's place, so grouping by it shows what became of each."""
    return b"".join(line(id=place, **{column: value}) + b"\n" for place, value in enumerate(values))


def mixtures(pieces, count=400, most=7):
    rng = random.Random(count)
    return ["".join(rng.choices(pieces, k=rng.randint(1, most))) for _ in range(count)]


@pytest.fixture(params=vector_paths())
def vector_path(request):
    use_vector_path(request.param)
    yield
    use_vector_path(vector_paths()[0])


@pytest.mark.parametrize("family", ["dirty", "combined", "csv quoting"])
def test_drawn_tables(family, tmp_path):
    rng = random.Random(f"kernel {family}")
    site = draw_site(rng, family, 40, is_bare=True)
    (tmp_path / "own.toml").write_text(site.option)
    layout = site.option if site.option.isalpha() else str(tmp_path / "own.toml")
    for kind in CONDITIONS:
        if kind != "regex":
            check(draw_table(rng, site, kind, is_bare=True), *site.files, site.layout, layout=layout)


EDGES = b"""999999999999999999 -999999999999999999.999999999999999999 1000000000000000000 1e17 1e18 1e-18
    5e-19 15e-19 1e-400 1e400 0e400 0.0000000000000000005 0.00000000000000000050001 0.9999999999999999995
    0000000000000000000012 18446744073.709551616 9.223372036854775808 1,500 -1,500 999,000 0,500 1234,500
    1,50 1,5000 1,234.5 1,23.5 12,34,567 1.234,5 1,234,567.25 1,234,56 . , - + -. e5 1e 1e+ 1.e1 .e1 --1 1-
    1.2.3 0x10 1_000 NaN inf $5 5%""".split()


def test_each_spelling_of_a_number():
    text = log_of("fee", [*NUMBERS, *EDGES, "１２", "1 000", *mixtures("0019..,-e", most=6)])
    check(Question("table", "id", measure="pv,sum(fee),min(fee),max(fee),avg(fee)"), text)


@pytest.mark.parametrize(
    "fees",
    [
        ["0.1"] * 10,
        ["999999999999999999.999999999999999999"] * 99,
        ["18.446744073709551615", "0.000000000000000001", "-36.893488147419103232"],  # carries between words
        ["0.000001", "0"],
        ["0.000003", "0"],
        ["-0.000001", "0"],
        ["-0.000003", "0"],
        ["0.000001", "0.000000000000000001"],
        ["0.000001500000000001", "0", "0"],  # rounding twice would miss it
        ["-1", "-1", "0"],
    ],
)
def test_sums_are_exact_and_means_round_to_even(fees):
    check(Question("table", measure="sum(fee),avg(fee),min(fee),max(fee)"), log_of("fee", fees))


@pytest.mark.parametrize(
    "bound", ["0", "9.5", "-0.75", "1e-18", "9007199254740993.01", "-999999999999999999.9"]
)
def test_comparisons(bound):
    text = log_of("fee", [*NUMBERS, *EDGES[:14], "9.499999999999999999", "9.500000000000000001"])
    for sign in ("<", "<=", ">", ">="):
        check(Question("pv", "id", (f"fee{sign}{bound}",)), text)


def test_wildcards_that_overlap_themselves():
    text = log_of("keyword", ["", *mixtures(["a", "a", "b", "ab", "*", "牛", "A"], 60)])
    for pattern in [
        "*",
        "a*a",
        "*aab*",
        "ab*ab*ab",
        "\\**",
        *mixtures(["a", "b", "*", "*", "\\*", "牛"], 20, 5),
    ]:
        check(Question("pv", "id", (f"keyword={pattern}",)), text)
    check(Question("pv", "id", ("keyword!=a*,*b,牛",)), text)


def test_a_wildcard_finds_its_text_at_every_place_and_not_in_the_next_field(vector_path):
    found = ["b" * before + "bot" + "t" * after for before in range(70) for after in (0, 33 - before % 33)]
    lines = [line(id="bot", keyword=value) for value in found]
    lines += [
        line(id="no", referer="bo", keyword="t" + value.replace("bot", "bxt") + "bo", type="t")
        for value in found
    ]
    assert scanned(Question("pv", "id", ("keyword=*bot*",)), b"\n".join(lines))[0] == [f"bot\t{len(found)}"]


@pytest.mark.parametrize(
    ("kind", "address", "lengths"),
    [
        (IPv4Address, "116.228.111.18", [0, 1, 7, 22, 31, 32]),
        (IPv6Address, "240e:3b7:3272:d8d0:8421:1248:a5a5:5a5b", [0, 1, 32, 63, 64, 65, 96, 127, 128]),
    ],
)
def test_the_first_and_last_addresses_of_a_network(kind, address, lengths):
    for network in (ip_network((address, length), strict=False) for length in lengths):
        ends = [int(network[0]) - 1, int(network[0]), int(network[-1]), int(network[-1]) + 1]
        near = [kind(number % 2**network.max_prefixlen) for number in ends]
        others = [
            "::ffff:116.228.111.18",
            "::116.228.111.18",
            "116.228.111.18:80",
            f"[{address}]:80",
            "x",
            "",
        ]
        check(Question("pv", "id", (f"ip={network}",)), log_of("ip", near + others))
        check(Question("pv", "id", (f"keyword!={network}",)), log_of("keyword", near + others))


def test_weeks_round_each_kind_of_new_year():
    years = [2, 1900, 1970, *range(2000, 2029), 2100, 9999]
    days = [date(year, 1, 1) + timedelta(shift) for year in years for shift in range(-4, 5)]
    times = ["0001-01-01", "9999-12-31", "1969-12-28 23:59:59", "1969-12-29 00:00:00", "", "soon", *days]
    check(Question("pv", "id,week"), log_of("track_time", times))


def test_hosts():
    pieces = ["a.Example", "B", ":80", ":", "@", "/", "?", "#", "[::A]", "牛"]
    urls = [f"{start}{rest}" for start in ("http://", "/", "") for rest in mixtures(pieces, 100, 4)]
    check(Question("pv", "id,host"), log_of("url", urls))


def test_parameters(vector_path):
    pieces = ["q=", "&q=", "&q", "Q=", "&", "?", "#", "=", "+", "%71", "%2B", "%26", "%2F", "%25", "%", "%0A"]
    pieces += ["%E7%89%9B", "%E7", "牛", "-", "null", "x" * 29]
    urls = [f"/{start}{rest}" for start in ("?", "?q=", "") for rest in mixtures(pieces, 150)]
    check(Question("pv", "id,param:q,param:Q"), log_of("url", urls))


@pytest.mark.parametrize("before", [0, 40])
@pytest.mark.parametrize(
    ("last", "question"),
    [
        ("http://Example.com:80/?a=1&q=%E7%89%9B+x", Question("pv", "host,param:q,param:absent")),
        ("-1234.5678901234567e-01", Question("table", measure="sum(url)")),
        ("a" * 34 + "bot" + "a" * 3, Question("pv", where=("url=*bot*,*a,aa*b*t",))),
        ("[::ffff:116.228.111.18]:80", Question("pv", where=("url=116.228.0.0/16",))),
    ],
)
def test_a_value_cut_off_by_the_end_of_the_buffer(last, question, before):
    for length in range(1, len(last) + 1):
        with fenced((line(2, url=last) + b"\n") * before + line(2, url=last[:length])) as view:
            check(question, view)
