"""Seeded makers of a dashboard's questions, and of logs with what those ask about.

A condition is made from a value that the log holds, and is kept only if it parts the lines.
"""

import ipaddress
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from support import logs, own_logs
from support.own_dimensions import SOURCES
from support.reference import AGENTS, Question, RejectedError, View, answer, derived, has, read_with_dates
from support.reference_files import TRACK, Layout, Misshapen
from support.reference_numbers import figure, number
from support.reference_web import client

NUMBERS = b"""0 1 25 -3 +7 9.5 9,5 9.50 0.1 0.2 12.99 -0.75 .5 5. -0.0 1e-05 2.5E3 1,234.50 1.234,50 1,234,567
    0,500 1.500 0.0000005 0.0000015 0.1234567890123456785 9007199254740993.01 -""".split()
QUERIES = b"""q=milk q=a+b&utm_source=news utm_source=News&q=%E7%89%9B%E5%A5%B6 q=1&q=2 q=&q=2 q xq=1&Q=2
    q=%2Fa%25%2B&n=2.5 %71=decoded utm_source=a=b#q=1 q=+null+ q=%20x%20 q=%C5%0A&&n=10 n=-1&q=a*b q=100%
    a=1?q=2 q=a,b utm_source=-""".split()
SITES = b"http://www.example.com/ https://Shop.Example.COM:8443/item/7 /item/70 /a*b".split()
LINKS = [*logs.URLS, *(b"%s?%s" % (site, query) for site in SITES for query in QUERIES)]
_WEBKIT = b"AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.1 Mobile/15E148 Safari/604.1"
USER_AGENTS = [
    b"Mozilla/5.0 (X11; Linux x86_64; rv:120.0) Gecko/20100101 Firefox/120.0",
    b"Mozilla/5.0 (iPhone; CPU iPhone OS 17_1 like Mac OS X) " + _WEBKIT,
    b"Mozilla/5.0 (iPad; CPU OS 17_1 like Mac OS X) " + _WEBKIT,
    b"Mozilla/5.0 (compatible; MSIE 9.0; Windows NT 6.1; Trident/5.0)",
    b"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
    b"Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)",
    *(b"curl/8.0", b'say "hi", twice', b"\xc5", b"-"),
]
_VALUES = {
    "number": NUMBERS,
    "link": LINKS,
    "agent": USER_AGENTS,
    "request": [*(b"GET %s HTTP/1.1" % link for link in LINKS), b"-", b"\\x16\\x03"],
}
_PARAMETERS = ["param:q", "param:Q", "param:utm_source", "param:n"]
_FROM_ROLES = {
    "time": ["day", "hour", "month", "week"],
    "url": ["path", "host", *_PARAMETERS],
    "referer": ["referer_host"],
}
_ROLES_OF_MEASURES = {"pv": [], "uv": ["visitor"], "vv": ["visit"], "ip": ["address"]}


class Site(NamedTuple):
    """Some files, and the names that can be asked of them."""

    files: list
    layout: Layout
    dimensions: list
    numbers: list
    option: str = ""  # for --layout, or the text of a layout file
    date_format: str = ""

    def answer(self, question):
        return answer(question, *self.files, layout=self.layout)

    def views(self):
        read = (read_with_dates(file, self.layout, self.date_format) for file in self.files)
        whole = ((row, layout) for layout, rows in read for row in rows if not isinstance(row, Misshapen))
        return [View(row, "table", layout) for row, layout in whole if row]


def draw_site(rng, family, lines, files=1, is_bare=False):
    """`family` is `dirty` for the track log at its worst, or as for `draw_log`. A bare one suits `kernel`."""
    if family == "dirty":
        more = {"url": LINKS, "fee": NUMBERS, "result_sum": NUMBERS, "user_agent": USER_AGENTS}
        texts = [logs.dirty_log(rng.random(), lines, 0.1, **more) for _ in range(files)]
        texts = (
            [logs.line() + b"\n" + text.removeprefix(b"\xef\xbb\xbf") for text in texts] if is_bare else texts
        )
        names = ["url", "ip", "guid", "platform", "internal_keyword", "user_agent", "fee"]
        return Site(texts, TRACK, names + _derived(TRACK, is_bare), ["fee", "result_sum"], "track")
    log = own_logs.draw_log(rng, family)._replace(values=_VALUES)
    texts = [own_logs.draw_file(rng, log, lines, is_bare) for _ in range(files)]
    names = [name for name, kind in log.kinds.items() if kind not in ("stamp", "date", "clock")]
    numbers = [name for name, kind in log.kinds.items() if kind == "number"]
    layout = replace(log.layout, max_fields=log.layout.max_fields or 0) if is_bare else log.layout
    return Site(
        texts, layout, names + _derived(layout, is_bare), numbers, log.built_in or log.toml(), log.date_format
    )


def _derived(layout, is_bare):
    names = [name for role, names in _FROM_ROLES.items() if has(layout, role) for name in names]
    if not is_bare:
        names += ["province", "city"] * has(layout, "address") + AGENTS * has(layout, "user_agent")
        names += [function.__name__ for function, source in SOURCES.items() if source in names]
    return names


def draw_table(rng, site, kind, is_bare=False):
    """Some line counts, and the answer would be another without the first condition, which is of `kind`.

    None if the site has no values for that kind.
    """
    views = site.views()
    kinds = [each for each in CONDITIONS if not (is_bare and each == "regex")]
    for _ in range(60):
        witness = rng.choice(views)
        where = [
            CONDITIONS[each](rng, site, witness) for each in (kind, *rng.sample(kinds, rng.randrange(2)))
        ]
        if where[0]:
            question = _draw_grouping(rng, site, is_bare)._replace(where=tuple(filter(None, where)))
            told = site.answer(question)
            if (
                told.lines["counted"]
                and told.rows != site.answer(question._replace(where=question.where[1:])).rows
            ):
                return question
    return None


def _draw_grouping(rng, site, is_bare):
    measures = [
        name for name, roles in _ROLES_OF_MEASURES.items() if all(has(site.layout, role) for role in roles)
    ]
    measures += [
        f"{fold}({name})" for fold in ("sum", "min", "max", "avg") for name in rng.sample(site.numbers, 1)
    ]
    measures += [f"distinct({name})" for name in rng.sample(site.dimensions, 2)]
    measure = ",".join(rng.sample(measures, rng.choice([1, 2, 3, 5])))
    by = rng.sample(site.dimensions, rng.choice([0, 1, 1, 2, 2, 3]))
    top = 0 if is_bare else rng.choice([0, 0, 1, 3])
    per = rng.sample(by, rng.randrange(len(by))) if top and by else []
    return Question("table", ",".join(by), (), "", "", top, site.date_format, measure, ",".join(per))


def _value(view, name):
    with suppress(RejectedError, IndexError):
        return view[name]


def _some_value(rng, names, witness):
    name = rng.choice(names) if names else None
    return name, name and _value(witness, name)


def _escaped(text):
    return re.sub(r"([,*])", r"\\\1", text)


def _pieces(rng, value):
    """The value, cut in a few places. A backslash before a star or a comma would escape it."""
    cuts = sorted(rng.choices(range(len(value) + 1), k=rng.randint(1, 4)))
    pieces = [value[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return [piece.rstrip("\\") for piece in pieces]


def _wildcard(rng, site, witness):
    name, value = _some_value(rng, site.dimensions, witness)
    if value:
        pattern = "*".join(_escaped(piece) * (rng.random() < 0.6) for piece in _pieces(rng, value))
        return f"{name}{rng.choice(['=', '!='])}{pattern}{rng.choice(['', '', ',-', ',*7'])}"


def _regex(rng, site, witness):
    name, value = _some_value(rng, site.dimensions, witness)
    if value:
        first, *middle, last = (re.escape(piece.strip(" ")) for piece in _pieces(rng, value))
        forms = [f"^{first}.", f".{last}$", f"^{first}.*{last}$", f"(?i){last.upper() or 'X'}|spider"]
        forms += [f"^.{{{len(value)},{len(value) + 2}}}$", "[0-9]{2,}[^,0-9]", f"({'|'.join(middle)}).$"]
        return f"{name}{rng.choice(['~', '!~'])}{rng.choice(forms)}"


def _network(rng, site, witness):
    columns = site.layout.roles.get("address", [])
    name, value = _some_value(rng, [*columns, *columns, "address"] * bool(columns), witness)
    if address := client(value):
        length = rng.choice([0, 1, 8, 22, address.max_prefixlen, rng.randint(0, address.max_prefixlen)])
        network = ipaddress.ip_network((address, length), strict=False)
        wanted = rng.choice([network, network, network, address])
        more = rng.choice(["", "", ",-", ",240e::/20", ",10.0.0.0/8"])
        return f"{name}{rng.choice(['=', '!='])}{wanted}{more}"


def _decimal(rng, site, witness):
    name, value = _some_value(rng, site.numbers + ["param:n"] * ("param:n" in site.dimensions), witness)
    with suppress(ValueError):
        bound = number(value or "") + number(rng.choice(["0", "0", "0", "1e-18", "-1e-18", "0.5"]))
        return f"{name}{rng.choice(['>', '>=', '<', '<='])}{figure(bound)}"


_RESPELLED = {
    "day": lambda day: datetime.fromisoformat(day).strftime("%Y%m%d"),
    "hour": lambda hour: re.sub(r"\D", "", hour),
    "month": lambda month: month.replace("-", ""),
    "week": str,
    "province": lambda name: re.sub("(省|市|(壮族|回族|维吾尔)?自治区|特别行政区)$", "", name),
    "city": lambda name: name.removesuffix("市"),
    "host": str.upper,
    "referer_host": str.upper,
    "path": lambda path: re.sub("[^!-~]+", lambda text: "%" + text[0].encode().hex("%"), path),
}


def _respelled(rng, site, witness):
    names = [name for name in site.dimensions if derived(site.layout, name) in _RESPELLED]
    name, value = _some_value(rng, names, witness)
    if (
        value
        and value.isascii() >= (name in ("host", "referer_host"))
        and (name != "path" or value[0] == "/")
    ):
        return f"{name}{rng.choice(['=', '!='])}{_escaped(_RESPELLED[name](value))}"


def _exact(rng, site, witness):
    name, value = _some_value(rng, site.dimensions, witness)
    return f"{name}{rng.choice(['=', '!='])}{_escaped(value or '-')}"


CONDITIONS = {
    "wildcard": _wildcard,
    "regex": _regex,
    "network": _network,
    "decimal": _decimal,
    "respelled": _respelled,
    "exact": _exact,
}
