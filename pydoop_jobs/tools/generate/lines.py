"""Turns views into lines of the track log, a column at a time."""

import functools
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pydoop_jobs.tools.generate.agents import Agents
from pydoop_jobs.tools.generate.dice import Dice, Numbers, Texts
from pydoop_jobs.tools.generate.geography import Geography
from pydoop_jobs.tools.generate.shop import HOME, Shop
from pydoop_jobs.tools.generate.texts import join, only, text
from pydoop_jobs.tools.generate.traffic import LONGEST_VISIT, Views

FIRST_SECOND = int(np.datetime64("2013-07-21", "s").astype(np.int64))

PAGES = 40_000_000  # by Zipf's law, 2 GB of views then reach about a million of them
HOME_SHARE = 0.09
_TOPIC_SHARE = 0.003
_NO_URL_SHARE = 0.0007
_MOVER_SHARE = 0.01
_CAMPAIGN_SHARE = 0.12  # of visits
_FEE_SHARE = 0.03

# By position, the pieces that each field is joined from. A field left out is empty.
Fields = dict[int, list[Texts | str]]


@dataclass(frozen=True)
class LineFormat:
    separator: str
    fields: int


TRACK_2013 = LineFormat("\x01", 52)
TRACK_2015 = LineFormat("\t", 84)


@functools.cache
def world() -> tuple[Shop, Geography]:
    return Shop(), Geography()


def render(dice: Dice, views: Views, layout: LineFormat, agents: Agents) -> Texts:
    """A line for each view, with its line end."""
    fields = _page_fields(dice, views) | _visitor_fields(dice, views, agents) | _place_fields(dice, views)
    [time] = fields[17] = fields[39] = [text(pa.array(views.second + FIRST_SECOND, pa.timestamp("s")))]
    if layout is TRACK_2013:
        fields |= {position: ["\\N"] for position in range(47, 51)}
        fields[51] = [pc.utf8_slice_codeunits(time, 0, 10)]
    else:
        fields[62] = [dice.pick("screen", views.visitor, world()[0].screens)]
        milliseconds = (views.second + FIRST_SECOND) * 1000 + dice.below("clock", views.key, 1000)
        fields[83] = only(dice.chance("85 fields", views.visit, 0.5), "\t", text(milliseconds))

    pieces: list[Texts | str] = []
    for position in range(layout.fields):
        pieces += [*fields.get(position, ()), layout.separator if position + 1 < layout.fields else "\n"]
    return join(*pieces)


def _page_fields(dice: Dice, views: Views) -> Fields:
    shop, _ = world()
    key, is_entry = views.key, views.number == 0
    source = dice.pick("source", views.visit, shop.sources)
    search_word = dice.pick("search word", key, shop.search_words)
    is_search = pc.not_equal(search_word, "").to_numpy(zero_copy_only=False)
    return {
        0: [text(10**10 + dice.below("id", key, 9 * 10**10))],
        1: [_url(dice, key)],
        2: [pc.if_else(is_entry, source, _url(dice, key - 1))],
        3: only(is_entry, dice.pick("outside word", views.visit, shop.outside_words)),
        4: [dice.pick("type", key, shop.types)],
        6: [dice.pick("page type", key, shop.page_types)],
        12: [dice.pick("tracker type", key, shop.no_values)],
        19: [source],
        20: [text(views.number + 1)],
        21: only(dice.chance("has product", key, 0.3), text(dice.rank("product", key, 9_000_000))),
        22: [dice.pick("merchant", key, shop.no_values)],
        25: [_fee(dice, key)],
        31: [search_word],
        32: only(is_search, text(dice.rank("results", key, 5000))),
        33: only(is_search, text(dice.rank("result page", key, 6))),
        34: [dice.pick("link", key, shop.positions)],
        35: [dice.pick("button", key, shop.positions)],
    }


def _url(dice: Dice, keys: Numbers) -> Texts:
    shop, _ = world()
    page = dice.rank("page", keys, PAGES)
    url = join(
        dice.pick("section", page, shop.sections),
        text(page + dice.rank("page number", page, 10**7)),
        dice.pick("ending", page, shop.endings),
    )
    kind = dice.fraction("page kind", keys)
    is_topic = kind > 1 - _TOPIC_SHARE
    topics = join(f"{HOME}/cms/view.do?topicId=", text(19_000 + dice.rank("topic", keys[is_topic], 400)))
    fixed = pc.if_else(kind < _NO_URL_SHARE, "", f"{HOME}/")
    url = pc.if_else(kind < HOME_SHARE, fixed, pc.replace_with_mask(url, pa.array(is_topic), topics))

    is_entry = (keys % LONGEST_VISIT == 0) & (kind >= _NO_URL_SHARE)
    is_tagged = is_entry & dice.chance("has campaign", keys, _CAMPAIGN_SHARE)
    tagged = _with_query(url.filter(is_tagged), dice.pick("campaign", keys[is_tagged], shop.campaigns))
    return pc.replace_with_mask(url, pa.array(is_tagged), tagged)


def _with_query(urls: Texts, query: Texts) -> Texts:
    page, fragment = pc.extract_regex(urls, "(?P<page>[^#]*)(?P<fragment>.*)").flatten()
    return join(page, pc.if_else(pc.match_substring(page, "?"), "&", "?"), query, fragment)


def _fee(dice: Dice, keys: Numbers) -> Texts:
    is_paid = dice.chance("has fee", keys, _FEE_SHARE)
    cents = 490 + dice.rank("fee", keys[is_paid], 200_000)
    fees = join(text(cents // 100), ".", pc.utf8_lpad(text(cents % 100), 2, "0"))
    return pc.replace_with_mask(pa.repeat("", len(keys)), pa.array(is_paid), fees)


def _visitor_fields(dice: Dice, views: Views, agents: Agents) -> Fields:
    shop, _ = world()
    visitor, visit = views.visitor, views.visit
    agent = agents.of(dice, visitor)
    partner = dice.pick("partner", visit, shop.partners)
    is_member = dice.chance("member", visitor, 0.3)
    user = text(dice.below("user", visitor, 200_000_000))
    return {
        5: [dice.token("guid", visitor, 36)],
        10: [dice.token("session", visit, 32)],
        11: [partner],
        15: [
            *only(dice.chance("has cookie", visit, 0.7), "msessionid:", dice.token("cookie", visit, 32), ","),
            *only(is_member, "uname:user", user, ","),
            "unionKey:",
            partner,
        ],
        18: [pc.if_else(is_member, user, "\\N")],
        29: [agents.texts.take(agent)],
        30: [agents.platforms.take(agent)],
    }


def locate(dice: Dice, views: Views) -> tuple[Texts, Numbers]:
    """The address of each view, and its city."""
    _, geography = world()
    is_moving = dice.chance("mover", views.visitor, _MOVER_SHARE)
    address, city = geography.locate(dice, np.where(is_moving, ~(views.key // 3), views.visitor))
    octets = (text(address >> shift & 255) for shift in (24, 16, 8, 0))
    return pc.binary_join_element_wise(*octets, "."), city


def _place_fields(dice: Dice, views: Views) -> Fields:
    _, geography = world()
    address, city = locate(dice, views)
    province_id = geography.province_ids.take(city)
    return {
        13: [address],
        23: [province_id],
        24: [geography.city_ids.take(city)],
        36: [geography.province_names.take(city)],
        37: [province_id],
        40: [geography.city_names.take(city)],
    }
