"""Where visitors are: addresses from the built-in IP data, and the site's own ids for their cities."""

from ipaddress import IPv4Address

import numpy as np
import pyarrow as pa

from ipdata import DEFAULT_DATABASES
from ipdata.places import CHINA, MISSING, places_of
from ipdata.xdb import load_database
from pydoop_jobs.tools.generate.dice import Dice, Numbers, weighted_positions

# As published for the full 2013 log. The other provinces share the rest by the addresses they hold.
_PROVINCE_SHARES = {
    "上海市": 0.24,
    "广东省": 0.17,
    "北京市": 0.14,
    "江苏省": 0.08,
    "浙江省": 0.07,
    MISSING: 0.003,
}
_OFFICE, _OFFICE_SIZE = int(IPv4Address("116.228.8.0")), 1024  # the shop's own network
_STAFF_SHARE = 0.004
_MUNICIPALITY_IDS = {"上海市": -10, "北京市": -20, "天津市": -30, "重庆市": -40}


class Geography:
    def __init__(self) -> None:
        database = load_database(DEFAULT_DATABASES[0])
        [places] = places_of([database])
        towns = [
            (place.province, place.province if place.province in _MUNICIPALITY_IDS else place.city)
            if place.country == CHINA
            else None
            for place in places
        ]
        cities = sorted({town for town in towns if town})
        provinces = list(dict.fromkeys([*_PROVINCE_SHARES, *(province for province, _ in cities)]))
        numbers = {city: number for number, city in enumerate(cities)}
        range_cities = np.array([numbers[town] if town else -1 for town in towns])[database.range_regions]

        in_china = range_cities >= 0
        self._range_cities: Numbers = range_cities[in_china]
        self._firsts: Numbers = database.firsts.view(">u4")[in_china].astype(np.int64)
        self._sizes: Numbers = database.lasts.view(">u4")[in_china] - self._firsts + 1

        city_provinces = np.array([provinces.index(province) for province, _ in cities])
        range_provinces = city_provinces[self._range_cities]
        weights = np.sqrt(self._sizes)  # small ranges are the more densely used
        held = np.bincount(range_provinces, weights)
        published = list(_PROVINCE_SHARES.values())
        others = held[len(published) :]
        shares = np.concatenate([published, others / others.sum() * (1 - sum(published))])
        self._running_weights = np.cumsum(weights * (shares / held)[range_provinces])

        # Each of these is indexed by city.
        self.city_ids = pa.array([str(_MUNICIPALITY_IDS.get(city[0], numbers[city] + 1)) for city in cities])
        self.province_ids = pa.array([str(number + 1) for number in city_provinces])
        self.province_names = pa.array([province.replace(MISSING, "") for province, _ in cities])
        self.city_names = pa.array([name.replace(MISSING, "") for _, name in cities])

    def locate(self, dice: Dice, keys: Numbers) -> tuple[Numbers, Numbers]:
        """An IPv4 address for each key, and its city."""
        ranges = weighted_positions(self._running_weights, dice.fraction("range", keys))
        addresses = self._firsts[ranges] + dice.below("address", keys, self._sizes[ranges])
        is_staff = dice.chance("staff", keys, _STAFF_SHARE)
        addresses[is_staff] = _OFFICE + dice.below("desk", keys[is_staff], _OFFICE_SIZE)
        ranges[is_staff] = np.searchsorted(self._firsts, addresses[is_staff], side="right") - 1
        return addresses, self._range_cities[ranges]
