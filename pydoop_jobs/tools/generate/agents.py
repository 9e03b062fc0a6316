"""What visitors browse with: the shop's own mix of 2013, or a given number of today's user agents."""

import random
import re
from collections.abc import Callable
from typing import Protocol

import numpy as np
import pyarrow as pa

from pydoop_jobs.errors import UsageError
from pydoop_jobs.tools.generate.dice import Dice, Numbers, Texts
from pydoop_jobs.tools.generate.shop import Shop
from pydoop_jobs.tools.generate.traffic import first_visits

MOST_AGENTS = 1_000_000

_ROBOT_SHARE = 0.03  # of the shop's visitors
_ROBOTS = (
    "Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)",
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
    "Sogou web spider/4.0(+http://www.sogou.com/docs/help/webmasters.htm#07)",
    "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)",
    "Mozilla/5.0 (compatible; YandexBot/3.0; +http://yandex.com/bots)",
)

_WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"
_WINDOWS = f"Mozilla/5.0 (Windows NT {{nt}}) {_WEBKIT} Chrome/{{chrome}} Safari/537.36"
_ANDROID = f"Mozilla/5.0 (Linux; Android {{android}}; {{phone}}) {_WEBKIT}"
_IOS = "OS {ios} like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)"
_WECHAT = "MicroMessenger/8.0.{patch}(0x1800{hex}) NetType/{network} Language/zh_CN"
_PEOPLE = {  # the platform, and a weight
    _WINDOWS: ("Win32", 18),
    _WINDOWS + " Edg/{chrome}": ("Win32", 7),
    "Mozilla/5.0 (Windows NT {nt}; rv:{major}.0) Gecko/20100101 Firefox/{major}.0": ("Win32", 3),
    f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {_WEBKIT} Chrome/{{chrome}} Safari/537.36": (
        "MacIntel",
        5,
    ),
    f"Mozilla/5.0 (X11; Linux x86_64) {_WEBKIT} Chrome/{{chrome}} Safari/537.36": ("Linux x86_64", 1),
    _ANDROID + " Chrome/{chrome} Mobile Safari/537.36": ("Linux armv8l", 22),
    _ANDROID + " SamsungBrowser/{small}.0 Chrome/{chrome} Mobile Safari/537.36": ("Linux armv8l", 3),
    f"Mozilla/5.0 (Linux; Android {{android}}; {{phone}} Build/{{build}}; wv) {_WEBKIT} Version/4.0 "
    "Chrome/{chrome} Mobile Safari/537.36": ("Linux aarch64", 10),
    f"Mozilla/5.0 (Linux; Android {{android}}; {{tablet}}) {_WEBKIT} Chrome/{{chrome}} Safari/537.36": (
        "Linux armv8l",
        3,
    ),
    f"Mozilla/5.0 (iPhone; CPU iPhone {_IOS} Version/{{safari}} Mobile/15E148 Safari/604.1": ("iPhone", 12),
    f"Mozilla/5.0 (iPhone; CPU iPhone {_IOS} Mobile/15E148 {_WECHAT}": ("iPhone", 10),
    f"Mozilla/5.0 (iPad; CPU {_IOS} CriOS/{{chrome}} Mobile/15E148 Safari/604.1": ("iPad", 4),
}
_MACHINES = {
    f"Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X Build/MMB29P) {_WEBKIT} Chrome/{{chrome}} Mobile "
    "Safari/537.36 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)": ("", 4),
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; bingbot/2.0; "
    "+http://www.bing.com/bingbot.htm) Chrome/{chrome} Safari/537.36": ("", 3),
    _ANDROID + " Chrome/{chrome} Mobile Safari/537.36; Bytespider": ("", 3),
    "python-requests/2.{small}.{digit}": ("", 1),
    "curl/7.{patch}.{digit}": ("", 1),
    **dict.fromkeys(_ROBOTS, ("", 1)),
}
_PHONES = (
    "SM-G991B,SM-G973F,SM-S911B,SM-S918B,SM-A525F,SM-A536E,SM-A125F,SM-N9860,Pixel 6,Pixel 7,Pixel 8 Pro,"
    "Redmi Note 8,Redmi Note 9 Pro,M2012K11AC,M2102J2SC,2201123C,22081212C,MI 9,ELS-AN00,NOH-AN00,VOG-L29,"
    "ANA-AN00,TAS-AL00,JEF-AN00,V2055A,V2183A,V1986A,vivo 1906,PEGM00,PDEM30,CPH2211,CPH2269,RMX3085,"
    "ONEPLUS A6010,KB2000,moto g(30)"
)


def _one_of(values: str) -> Callable[[random.Random], str]:
    choices = values.split(",")
    return lambda rng: rng.choice(choices)


def _numbers(form: str, *bounds: tuple[int, int]) -> Callable[[random.Random], str]:
    return lambda rng: form % tuple(low + int(rng.random() * (high - low + 1)) for low, high in bounds)


def _chrome(rng: random.Random) -> str:
    major = rng.randrange(80, 132)
    return f"{major}.0.{3987 + (major - 80) * 54 + rng.randrange(30)}.{rng.randrange(220)}"


_BLANKS = {
    "chrome": _chrome,
    "nt": _one_of("10.0; Win64; x64,10.0; Win64; x64,10.0; WOW64,6.1; Win64; x64,6.3; Win64; x64"),
    "phone": _one_of(_PHONES),
    "tablet": _one_of("SM-T510,SM-T870,SM-X200,SM-X700,Lenovo TB-X606F,Lenovo TB-J606F,AGS2-W09"),
    "network": _one_of("WIFI,4G,5G"),
    "android": _numbers("%d", (8, 15)),
    "build": _numbers("TP1A.2%d0%d%02d.0%02d", (0, 3), (1, 9), (1, 28), (1, 20)),
    "ios": _numbers("%d_%d_%d", (13, 18), (0, 7), (1, 3)),
    "safari": _numbers("%d.%d", (13, 18), (0, 6)),
    "hex": _numbers("%04x", (0x1000, 0x3600)),
    "major": _numbers("%d", (78, 133)),
    "patch": _numbers("%d", (20, 56)),
    "small": _numbers("%d", (12, 28)),
    "digit": _numbers("%d", (0, 3)),
}
_BLANK = re.compile(r"\{(\w+)\}")


class Agents(Protocol):
    texts: Texts
    platforms: Texts  # of each; none for a robot

    def of(self, dice: Dice, visitors: Numbers) -> Numbers:
        """Each visitor's position in `texts`."""


class ShopAgents:
    def __init__(self, shop: Shop) -> None:
        self._people = shop.user_agents
        self.texts = pa.concat_arrays([self._people.texts, pa.array(_ROBOTS)])
        self.platforms = pa.array(shop.platforms + [""] * len(_ROBOTS))

    def of(self, dice: Dice, visitors: Numbers) -> Numbers:
        robot = len(self._people.texts) + dice.rank("which robot", visitors, len(_ROBOTS) + 1) - 1
        is_robot = dice.chance("robot", visitors, _ROBOT_SHARE)
        return np.where(is_robot, robot, dice.position("user agent", visitors, self._people))


class ManyAgents:
    """Each has one visitor set aside, so that the rarest appear too. The rest choose by Zipf's law."""

    def __init__(self, dice: Dice, count: int, expected_views: float) -> None:
        self._owners = first_visits(dice, count, expected_views)
        if len(self._owners) < count:
            raise UsageError(f"a log of this size has visitors for only about {len(self._owners):,} agents")
        rng = random.Random(0)
        platforms: dict[str, str] = {}
        people, machines = (
            [(text, platform) for text, (platform, weight) in kind.items() for _ in range(weight)]
            for kind in (_PEOPLE, _MACHINES)
        )
        while len(platforms) < count:
            template, platform = rng.choice(machines if len(platforms) % 10 == 4 else people)
            platforms[_BLANK.sub(lambda blank: _BLANKS[blank[1]](rng), template)] = platform
        self.texts, self.platforms = pa.array(list(platforms)), pa.array(list(platforms.values()))

    def of(self, dice: Dice, visitors: Numbers) -> Numbers:
        own = np.searchsorted(self._owners[:-1], visitors)
        popular = dice.rank("user agent", visitors, len(self._owners) + 1) - 1
        return np.where(self._owners[own] == visitors, own, popular)
