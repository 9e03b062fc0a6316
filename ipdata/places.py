"""Turns a database's region fields into the names that jobs print."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ipdata.carriers import KINDS_OF_LINE

if TYPE_CHECKING:  # conditions need the names alone, and not NumPy
    from ipdata.xdb import Database

MISSING = "-"


class Place(NamedTuple):
    country: str
    province: str
    city: str
    isp: str


UNKNOWN = Place(MISSING, MISSING, MISSING, MISSING)

CHINA = "中国"
_DIVISIONS_BY_ENDING = {
    "市": "北京 天津 上海 重庆",
    "省": "河北 山西 辽宁 吉林 黑龙江 江苏 浙江 安徽 福建 江西 山东 河南 湖北 湖南 广东 海南 四川 贵州 云南 "
    "陕西 甘肃 青海 台湾",
    "自治区": "内蒙古 西藏",
    "壮族自治区": "广西",
    "回族自治区": "宁夏",
    "维吾尔自治区": "新疆",
    "特别行政区": "香港 澳门",
}
# Every spelling of each of China's 34 divisions, with its full name.
DIVISIONS = {
    prefix + stem + suffix: stem + ending
    for ending, stems in _DIVISIONS_BY_ENDING.items()
    for stem in stems.split()
    for prefix in ("", CHINA)
    for suffix in ("", "省", "市", "自治区", ending)
}

_PRIVATE_MARKS = frozenset({"内网IP", "Reserved"})
_ISO_CODE = re.compile("[A-Z]{2}")
_ESCAPES = str.maketrans({"\t": "%09", "\n": "%0A", "\r": "%0D"})


def places_of(databases: Sequence["Database"]) -> list[list[Place]]:
    """For each database, the place of each of its regions."""
    found = [_read_places(database) for database in databases]
    # Namesakes elsewhere don't count: 海南 in 青海省 is not Japan's 海南市.
    cities = {place[:3] for places in found for place in places if place.city.endswith("市")}

    def complete(place: Place) -> Place:
        city = place.city + "市"
        return place._replace(city=city) if (place.country, place.province, city) in cities else place

    return [[complete(place) for place in places] for places in found]


def _read_places(database: "Database") -> list[Place]:
    printed = {field: _print(field) for field in {field for fields in database.regions for field in fields}}
    regions = [[printed[field] for field in fields] for fields in database.regions]
    five_fields = [fields for fields in regions if len(fields) == 5]
    if five_fields and _has_area_field(five_fields, database.xdb_format):
        regions = [fields[:1] + fields[2:] for fields in regions]
    return [_standard_place(*fields[:4]) if fields else UNKNOWN for fields in regions]


def _print(field: str) -> str:
    field = field.strip(" ")
    return MISSING if field in ("", "0") else field.translate(_ESCAPES)


def _has_area_field(regions: list[list[str]], xdb_format: int) -> bool:
    """Tell `country|area|province|city|isp` from `country|province|city|isp|iso_code`.

    Both occur in format 3, and the header does not say which.
    """
    last_fields = [fields[4] for fields in regions if fields[4] != MISSING]
    if last_fields:
        return 2 * sum(bool(_ISO_CODE.fullmatch(field)) for field in last_fields) <= len(last_fields)
    return xdb_format == 2 or all(fields[1] == MISSING for fields in regions)


def _standard_place(country: str, province: str, city: str, isp: str) -> Place:
    if not _PRIVATE_MARKS.isdisjoint((country, province, city)):
        return UNKNOWN
    if isp in KINDS_OF_LINE:
        isp = MISSING
    if country in DIVISIONS:
        return Place(CHINA, DIVISIONS[country], city, isp)
    if country in (CHINA, MISSING) and province in DIVISIONS:
        return Place(CHINA, DIVISIONS[province], city, isp)
    return Place(country, province, city, isp)
