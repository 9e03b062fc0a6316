"""Turns views into the requests that nginx would log: each page, and then some of its static files."""

import functools
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pydoop_jobs.tools.generate.agents import Agents
from pydoop_jobs.tools.generate.dice import Dice, Numbers, Pool, Texts
from pydoop_jobs.tools.generate.lines import FIRST_SECOND, HOME_SHARE, PAGES, locate, world
from pydoop_jobs.tools.generate.shop import HOME
from pydoop_jobs.tools.generate.texts import join, only, text
from pydoop_jobs.tools.generate.traffic import Views

REQUESTS_A_VIEW = 2  # on average
_MOST_REQUESTS = 8
_FIRST_VIEW_FILES = (1, 1, 1, 1, 2, 2, 3, 4)
_LATER_VIEW_FILES = (0, 0, 0, 0, 0, 0, 1, 2)  # the browser has most of them by then
_SILENT_SHARE = 0.002  # connections that send no request
_STATIC_ENDINGS = {
    "/img/": "jpg jpg jpg jpg png png png gif webp svg ico JPG jpeg",
    "/static/js/": "js js js js min.js mjs js.map",
    "/static/css/": "css css css min.css",
    "/static/fonts/": "woff2 woff ttf",
}


class Requests(NamedTuple):
    """A value that nginx would not have is empty."""

    second: Numbers
    address: Texts
    method: Texts
    uri: Texts
    status: Texts
    size: Texts
    duration: Texts
    host: Texts
    referer: Texts
    user_agent: Texts
    forwarded_for: Texts


Format = Callable[[Requests], Texts]


def combined(it: Requests) -> Texts:
    request = pc.if_else(pc.equal(it.method, ""), "-", join(it.method, " ", it.uri, " HTTP/1.1"))
    referer, agent = (pc.if_else(pc.equal(value, ""), "-", value) for value in (it.referer, it.user_agent))
    time = _times(it.second, "%d/%b/%Y:%H:%M:%S +0800")
    return _fill('@ - - [@] "@" @ @ "@" "@"\n', it.address, time, request, it.status, it.size, referer, agent)


def json(it: Requests) -> Texts:
    return _fill(
        '{"time_iso8601":"@","remote_addr":"@","request_method":"@","request_uri":"@","status":@,'
        '"body_bytes_sent":@,"request_time":@,"host":"@","http_referer":"@","http_user_agent":"@",'
        '"http_x_forwarded_for":"@"}\n',
        _times(it.second, "%Y-%m-%dT%H:%M:%S+08:00"),
        *it[1:],
    )


def _fill(template: str, *columns: Texts) -> Texts:
    first, *others = template.split("@")
    return join(first, *(piece for pair in zip(columns, others, strict=True) for piece in pair))


def _times(seconds: Numbers, spelling: str) -> Texts:
    different, positions = np.unique(seconds, return_inverse=True)  # strftime is slow
    return pc.strftime(pa.array(different + FIRST_SECOND, pa.timestamp("s")), spelling).take(positions)


class _Site:
    def __init__(self) -> None:
        shop, _ = world()
        sections = [url.split("/", 3) for url in shop.sections.texts.to_pylist()]
        self.hosts = pa.array([host for _, _, host, _ in sections])
        self.folders = pa.array([f"/{path}" for *_, path in sections])
        endings = (ending.partition("#")[0] for ending in shop.endings.texts.to_pylist())
        self.endings = Pool(
            {ending: 0.2 if "%" in ending else 1 for ending in endings} | {"": 2000, ".html": 900}
        )

        rng, files = random.Random(0), {}
        for rank in range(1, 5000):
            [folder] = rng.choices(list(_STATIC_ENDINGS), (10, 5, 3, 1))
            query = f"?v={rng.getrandbits(20)}" * (rng.random() < 0.25)
            name = f"{rng.getrandbits(32):x}.{rng.choice(_STATIC_ENDINGS[folder].split())}"
            files[folder + name + query] = rank**-0.8
        self.files = Pool(files)
        self.methods = Pool({"GET": 95, "POST": 4, "HEAD": 1})
        self.statuses = Pool({"200": 850, "304": 80, "302": 25, "301": 10, "404": 25, "499": 6, "502": 4})
        self.durations = Pool({f"{n / 1000:.3f}": (n + 1) ** -1.3 for n in range(5000)})
        self.proxied = Pool({"": 5000} | {f"10.{n % 7}.{n % 31}.{n}": 1 for n in range(1, 255)})

    def page(self, dice: Dice, keys: Numbers) -> tuple[Texts, Texts]:
        """The host and the URI."""
        page = dice.rank("page", keys, PAGES)
        section = dice.position("section", page, world()[0].sections)
        number = text(page + dice.rank("page number", page, 10**7))
        uri = join(self.folders.take(section), number, dice.pick("ending", page, self.endings))
        is_home = dice.chance("page kind", keys, HOME_SHARE)
        return pc.if_else(is_home, HOME.split("/")[2], self.hosts.take(section)), pc.if_else(
            is_home, "/", uri
        )


_site = functools.cache(_Site)


def requests_of(dice: Dice, views: Views, agents: Agents) -> Requests:
    shop, site, is_entry = world()[0], _site(), views.number == 0
    host, page = site.page(dice, views.key)
    earlier_host, earlier_page = site.page(dice, views.key - 1)
    source = dice.pick("source", views.visit, shop.sources)
    came_from = pc.if_else(is_entry, source, join("http://", earlier_host, earlier_page))

    files = np.array([_LATER_VIEW_FILES, _FIRST_VIEW_FILES])
    counts = 1 + files[is_entry.astype(int), dice.below("files", views.key, files.shape[1])]
    view = np.repeat(np.arange(len(counts)), counts)
    number = np.arange(len(view)) - (np.cumsum(counts) - counts)[view]
    key, is_page = views.key[view] * _MOST_REQUESTS + number, number == 0
    host, page = host.take(view), page.take(view)

    is_sent = ~dice.chance("silent", key, _SILENT_SHARE)
    status = pc.if_else(is_sent, dice.pick("status", key, site.statuses), "400")
    method, uri, referer, agent, forwarded_for = only(
        is_sent,
        pc.if_else(is_page, dice.pick("method", key, site.methods), "GET"),
        pc.if_else(is_page, page, dice.pick("file", key, site.files)),
        pc.if_else(is_page, came_from.take(view), join("http://", host, page)),
        agents.texts.take(agents.of(dice, views.visitor[view])),
        dice.pick("proxied", views.visitor[view], site.proxied),
    )
    size = pc.if_else(pc.equal(status, "200"), text(300 + dice.rank("bytes", key, 400_000)), "0")
    duration = dice.pick("duration", key, site.durations)
    address = locate(dice, views)[0].take(view)
    return Requests(
        views.second[view], address, method, uri, status, size, duration, host, referer, agent, forwarded_for
    )
