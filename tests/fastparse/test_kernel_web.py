"""The columns that read clients, requests and URLs: chosen values, then random ones against the reference."""

import random
from ipaddress import IPv6Address, ip_network

import pytest
from support import reference_web as reference

from fastparse.columns import Field, WhereMissing
from fastparse.formats import TsvPrinter
from fastparse.lines import Lines
from fastparse.places import ClientAddress, ClientText
from fastparse.query import Query
from fastparse.requests import Method, Respaced, Target
from fastparse.scanner import Scanner
from fastparse.sinks import Printing
from fastparse.urls import STATIC_ENDINGS, Host, Page, Path, WithQuery

AGENT = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36"
)


def values(rows, make, *then, lines=None):
    """What `make(*fields)`, passed through `then`, gives for each row, which is a text or several."""
    rows = [(row,) if isinstance(row, str) else row for row in rows]
    columns = [Field(number + 1) for number in range(len(rows[0]))]
    columns.append(make(*columns))
    for step in then:
        columns.append(step(columns[-1]))
    columns.append(WhereMissing(columns[-1], columns[-1], b"(missing)"))
    printer = TsvPrinter(1)
    scanner = Scanner(lines or Lines(b"\t"), columns, [Query(0, [], [], Printing(printer, columns[-1]))])
    scanner.scan("".join("\t".join(("row", *(each or "" for each in row))) + "\n" for row in rows).encode())
    return [None if value == "(missing)" else value for value in printer.take().decode().split("\n")[:-1]]


def check(expected, *steps):
    assert dict(zip(expected, values(expected, *steps), strict=True)) == expected


def mixtures(pieces, most=8, count=5000):
    rng = random.Random(7)
    texts = ("".join(rng.choices(pieces, k=rng.randint(1, most))).strip(" ") for _ in range(count))
    return [text for text in texts if text not in ("", "-")]


def test_the_client_behind_proxies():
    expected = {
        ("1.2.3.4", "5.6.7.8", ""): "5.6.7.8",
        ("1.2.3.4", "10.0.0.2:443", ""): "1.2.3.4",
        ("unknown, 192.168.0.7, 203.0.113.9, 1.2.3.4", "::1", ""): "203.0.113.9",
        ("192.168.0.7", "10.0.0.2", "5.6.7.8"): "10.0.0.2",
        ("1.2.3.4", "unix:", ""): "1.2.3.4",
        ("1.2.3.4", "-", "::ffff:5.6.7.8"): "5.6.7.8",
        ("[2001:DB8:0:0::1]:80", "", "127.0.0.1"): "2001:db8::1",
        (AGENT, "10.0.0.2", ""): "10.0.0.2",
        ("10.0.0.1", "-", "host.example"): None,
        ("", "::", ""): "::",
    }
    check(expected, ClientAddress, ClientText)


def test_the_borders_of_private_networks():
    networks = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16"
    expected = {}
    for network in map(ip_network, f"{networks} ::/127 fc00::/7 fe80::/10".split()):
        outside = [network[-1] + 1, *([network[0] - 1] if int(network[0]) else [])]
        expected |= {("8.8.8.8", str(peer)): "8.8.8.8" for peer in (network[0], network[-1])}
        expected |= {("8.8.8.8", str(peer)): str(peer) for peer in outside}
    check(expected, ClientAddress, ClientText)


def test_every_pattern_of_zeros_prints_as_rfc_5952_says():
    rng = random.Random(2)
    groups = (
        [rng.choice(["1", "a0", "b00", "c000"]) if bits >> at & 1 else "0" for at in range(8)]
        for bits in range(256)
    )
    expected = {text: str(IPv6Address(text)) for text in map(":".join, groups)}
    check(expected, lambda peer: ClientAddress(None, peer), ClientText)


def test_random_lists_of_addresses():
    pieces = [
        "1.2.3.4",
        "210.20.200.255",
        "10.0.0.1",
        "240e::1",
        "fe80::1%eth0",
        ":80",
        "Unknown",
        "x",
        "%20",
    ]
    texts = mixtures([*pieces, ", ", ", ", *",  +[]()\"'\\-"], count=9000)
    rows = list(zip(texts[::3], texts[1::3], texts[2::3], strict=False))
    clients = [reference.client(*peers, forwarded=forwarded) for forwarded, *peers in rows]
    assert values(rows, ClientAddress, ClientText) == [client and str(client) for client in clients]


def test_requests():
    expected = {
        "GET /a b.pdf HTTP/1.1": "/a b.pdf",
        "GET  /a  HTTP/1.0": "/a",
        "GET /a": "/a",
        "GET http://h/a": "http://h/a",
        "OPTIONS * HTTP/1.0": "*",
        "CONNECT h:443 HTTP/1.1": "h:443",
        "POST https://h:443/?a=b HTTP/2.0": "https://h:443/?a=b",
        "PROPFIND /dav/ HTTP/3": "/dav/",
        "VERSION-CONTROL /a HTTP/1.1": "/a",
    }
    check(expected, Target)
    check({text: text.split()[0] for text in expected}, Method)


@pytest.mark.parametrize("column", [Method, Target])
def test_what_is_no_request(column):
    texts = [
        "",
        "-",
        "hello",
        r"\x16\x03\x01\x02",
        "SSH-2.0-Go",
        "- https://h:443- -",
        "- - - ",
        AGENT,
        "GET",
    ]
    texts += [
        '{"id":1,"a":"GET / HTTP/1.1"}',
        "GET HTTP/1.1",
        "OPTIONS / RTSP/1.0",
        "AOL 9.0",
        "--- / HTTP/1.1",
    ]
    check(dict.fromkeys(texts), column)


def test_random_requests():
    pieces = [
        "GET ",
        "GET ",
        "MKCALENDAR ",
        " HTTP/1.1",
        " HTTP/1.1",
        " HTTP/2",
        "RTSP/1",
        "h://",
        *" /a.1-_é",
    ]
    texts = mixtures(pieces, most=5)
    assert list(zip(values(texts, Method), values(texts, Target), strict=True)) == [
        *map(reference.request, texts)
    ]


def test_a_stem_with_its_query():
    expected = {("/a", "b=1"): "/a?b=1", ("/a", "?b=1"): "/a?b=1", ("/a?b=1", "b=1"): "/a?b=1"}
    expected |= {
        ("/a", ""): "/a",
        ("/a", "?"): "/a",
        ("", "b=1"): None,
        ("/" * 99, "b" * 99): f"{'/' * 99}?{'b' * 99}",
    }
    check(expected, WithQuery)
    assert [reference.with_query(stem or None, query) for stem, query in expected] == list(expected.values())


def test_pages_and_static_files():
    static = [f"/a.{ending}" for ending in STATIC_ENDINGS]
    static += [
        "",
        "/A.PNG?v=1",
        "/a.js#b",
        "/a%2Ecs%73",
        "/a.css;JSESSIONID=1.x",
        "http://h/a.woff2",
        "//a.js",
    ]
    pages = [
        "/",
        "/a.json",
        "/js",
        "/?f=a.js",
        "http://h.map",
        "http://h.js?a",
        "/a.js/",
        "/a%252Ejs",
        "/a.js;b",
    ]
    assert [
        url for url, page in zip(static + pages, values(static + pages, Page), strict=True) if page
    ] == pages


def test_paths():
    expected = {
        "//shop/cart?a": "//shop/cart",
        "http://h//a#b": "//a",
        "http://h?a": "/",
        "/%e5%A4%a7%20a+b": "/大 a+b",
        r"/\xE5\xA4\xA7\"\\x41\x22": '/大"\\x41"',
        "/a%2fb%2541%3F": "/a%2Fb%2541?",
        "/%00%0a%7f%c2%85%e2%80%a8%c3%a9": "/%00%0A%7F%C2%85%E2%80%A8é",
        "/\x1b\x7f\u2029é": "/%1B%7F%E2%80%A9é",
        "/%c3%ab%bd%ed/%c0%af/%ed%a0%80/%e0%9f%bf/%c3%ab": "/%C3%AB%BD%ED/%C0%AF/%ED%A0%80/%E0%9F%BF/ë",
        "/100%/%4": "/100%/%4",
        "": None,
    }
    check(expected, Path)
    check({"//Host/a": "host"}, Host)


@pytest.mark.parametrize(
    ("encoding", "url", "path", "met_other_bytes"),
    [
        ("", "/%b4%f3", "/%B4%F3", True),
        ("", "/%c2%85%2f?%ff", "/%C2%85%2F", False),
        ("gbk", "/%B4%F3米%2f%81A%81%5C", "/大米%2F丄乗", False),
        ("gbk", "/%b4/%B4%F3", "/%B4/大", False),
        ("gb18030", "/%949%FC6", "/😀", False),
        ("latin-1", "/%e9/%85", "/é/%85", False),
        ("utf-16", "/%E5%A4%A7", "/大", False),
    ],
)
def test_the_encoding_of_escapes(encoding, url, path, met_other_bytes):
    lines = Lines(b"\t")
    assert values([url], lambda source: Path(source, encoding), lines=lines) == [path]
    assert lines.met_other_bytes == met_other_bytes


URLS = mixtures(
    [
        *(
            "http://",
            "%E5%A4%A7",
            "%b4",
            "%F3",
            r"\xc2",
            "%85",
            "%e2%80%a8",
            "%F0%9F%98%80",
            "%f4%90",
            "%2f",
            "%25",
        ),
        *(
            "%2e",
            "%5c",
            "%0D",
            ".js",
            ".WOFF2",
            "css",
            ";jsessionid=",
            "0123456789abcdef",
            *'///?#%\\".;xA大\x85\x0e',
        ),
    ]
)


@pytest.mark.parametrize("encoding", ["", "gbk", "shift_jis", "latin-1", "utf-32"])
def test_random_paths(encoding):
    check({url: reference.path(url, encoding) for url in URLS}, lambda source: Path(source, encoding))


def test_random_pages():
    assert [page is not None for page in values(URLS, Page)] == list(map(reference.is_page, URLS))


@pytest.mark.parametrize("plus", [True, False])
def test_user_agents_get_their_spaces_back(plus):
    agents = mixtures(["Mozilla/5.0", "(Windows;NT;10.0;x64)", "%20", "%2520", "%25", "%2", *"+%0"], most=12)
    expected = {"": None, AGENT.replace(" ", "+" if plus else "%2520"): AGENT}
    expected |= {agent: reference.respaced(agent, plus) for agent in agents}
    check(expected, lambda source: Respaced(source, plus))
