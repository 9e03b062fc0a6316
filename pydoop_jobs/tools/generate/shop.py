"""The made-up shop: its pages, what people search it for, where they come from and what they browse with."""

import random
from collections.abc import Iterable
from urllib.parse import quote

from pydoop_jobs.tools.generate.dice import Pool

HOME = "http://www.shop.example.com"

_GOODS = (
    "牛奶 大米 纸巾 洗发水 手机 食用油 洗衣液 咖啡 巧克力 饼干 纸尿裤 奶粉 红酒 茶叶 牙膏 面膜 坚果 啤酒 "
    "蜂蜜 酱油 电风扇 方便面 矿泉水 沐浴露 保温杯 移动电源 笔记本电脑 橄榄油 凉席 防晒霜 耳机 U盘"
)
_QUALITIES = "进口 有机 儿童 特价 家庭装 无糖 新款 迷你 礼盒装 男士 女士 夏季"
_SYSTEMS = {  # in the user agent: the platform, and a weight
    "Windows NT 5.1": ("Win32", 38),
    "Windows NT 6.1": ("Win32", 24),
    "Windows NT 6.1; WOW64": ("Win32", 14),
    "Windows NT 6.2; Win64; x64": ("Win64", 3),
    "Macintosh; Intel Mac OS X 10_8_4": ("MacIntel", 3),
    "iPad; CPU OS 6_1_3 like Mac OS X": ("iPad", 6),
    "iPhone; CPU iPhone OS 6_1 like Mac OS X": ("iPhone", 5),
    "Linux; U; Android 4.1.2; zh-cn": ("Linux armv7l", 6),
    "X11; Linux x86_64": ("Linux x86_64", 1),
}
_CAMPAIGN_SOURCES = {  # as a link spells it: the medium
    "baidu": "cpc",
    "newsletter": "email",
    quote("微信"): "social",
    "weibo": "social",
    "google": "cpc",
    "hao123": "referral",
    "price+watch": "affiliate",
    "360": "cpc",
    quote("什么值得买"): "affiliate",
    "sms": "sms",
    "price%20watch": "affiliate",
    "qq": "display",
}
_ADD_ONS = (".NET CLR 2.0.50727", ".NET CLR 3.5.30729", ".NET4.0C", ".NET4.0E", "SLCC2", "InfoPath.2", "SV1")


def _by_popularity(texts: Iterable[str], empty_share: float = 0) -> Pool:
    weights = {text: 1 / rank for rank, text in enumerate(dict.fromkeys(texts), 1)}
    return Pool({"": sum(weights.values()) * empty_share / (1 - empty_share), **weights})


class Shop:
    def __init__(self) -> None:
        self._random = random.Random(0)
        goods = _GOODS.split()
        self._words = goods + [quality + good for good in goods for quality in _QUALITIES.split()]

        # A url is a section, the page's number and an ending.
        self.sections = Pool(
            {
                "http://item.shop.example.com/item/": 25,
                f"{HOME}/product/": 15,
                f"{HOME}/ctg/s2/c": 20,
                "http://search.shop.example.com/s2/c0-0/k": 12,
                "http://tuan.shop.example.com/detail/": 8,
                "http://m.shop.example.com/mw/p/": 8,
                "https://my.shop.example.com/order/detail.do?id=": 3,
                f"{HOME}/channel/": 9,
            }
        )
        self.endings = Pool({"": 1200, **{self._ending(): 1 for _ in range(4000)}})
        self.sources = _by_popularity((self._source() for _ in range(3000)), empty_share=0.27)
        self.outside_words = _by_popularity(self._words, empty_share=0.85)
        self.search_words = _by_popularity(self._words, empty_share=0.88)
        self.partners = _by_popularity((self._digits(4, 11) for _ in range(300)), empty_share=0.55)
        self.types = Pool({"1": 3, "2": 5, "3": 2})
        self.page_types = _by_popularity(map(str, range(1, 30)), empty_share=0.6)
        self.no_values = Pool({"": 3, "\\N": 5, "null": 1, "1": 2})
        self.positions = _by_popularity(
            (
                f"{area}_{n}"
                for n in range(1, 40)
                for area in ("banner", "search_order", "menu", "floor_goods")
            ),
            empty_share=0.7,
        )
        self.screens = _by_popularity(
            ["1366*768", "1440*900", "1024*768", "1920*1080", "768*1024", "320*568"]
        )

        systems = self._random.choices(list(_SYSTEMS), [weight for _, weight in _SYSTEMS.values()], k=3000)
        platforms = {self._user_agent(system): _SYSTEMS[system][0] for system in systems}
        self.user_agents = Pool({agent: rank**-0.7 for rank, agent in enumerate(platforms, 1)})
        self.platforms = list(platforms.values())  # of each user agent
        self.campaigns = _by_popularity(
            form.format(f"utm_source={source}", f"utm_medium={medium}", f"utm_campaign={self._digits(3, 5)}")
            for form in ("{0}&{1}&{2}", "{0}", "{1}&{0}", "{2}&{0}&{1}")
            for source, medium in _CAMPAIGN_SOURCES.items()
        )

    def _digits(self, fewest: int, most: int) -> str:
        return str(int(10 ** self._random.uniform(fewest - 1, most)))

    def _ending(self) -> str:
        word = quote(self._random.choice(self._words))
        return self._random.choice(
            [
                f"_{self._digits(1, 2)}",
                f".html#{self._digits(1, 3)}",
                f"-{word}/",
                f"-{word}/b/a{self._digits(3, 6)}-s1-v0-p{self._digits(1, 2)}-price-d0-f0/",
                f"?tracker_u={self._digits(4, 11)}",
                f"?ref={self._digits(1, 2)}_{self._digits(2, 5)}&tp={self._digits(3, 12)}",
            ]
        )

    def _source(self) -> str:
        word = quote(self._random.choice(self._words))
        return self._random.choice(
            [
                f"http://www.search.example.net/s?wd={word}&ie=utf-8&inputT={self._digits(3, 5)}",
                f"http://www.search.example.net/s?wd={word}",
                f"https://find.example.org/search?q={word}&src={self._digits(1, 4)}",
                "http://www.portal.example.net/",
                f"http://deals.example.org/go/{self._digits(4, 8)}",
                f"http://t.social.example.net/{self._digits(6, 10)}",
                f"http://Mail.example.org:8080/read?mid={self._digits(8, 14)}",
                f"http://blog{self._digits(1, 2)}.example.com/post/{self._digits(3, 6)}.html",
            ]
        )

    def _user_agent(self, system: str) -> str:
        rng = self._random
        if system.startswith("Windows") and rng.random() < 0.6:
            parts = [f"MSIE {rng.randint(6, 10)}.0", system, *rng.sample(_ADD_ONS, rng.randrange(7))]
            return f"Mozilla/4.0 (compatible; {'; '.join(parts)})"
        version = rng.randint(17, 28)
        if not system.startswith("i") and rng.random() < 0.15:
            return f"Mozilla/5.0 ({system}; rv:{version}.0) Gecko/20100101 Firefox/{version}.0"
        build = self._digits(1, 3)
        browser = f"Mobile/10B{build}" if system.startswith("i") else f"Chrome/{version}.0.1500.{build}"
        return f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) {browser} Safari/537.36"
