"""What the cluster's site files say, as Hadoop's client reads them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

_FIRST_DELAY = "dfs.client.block.write.locateFollowingBlock.initial.delay.ms"
_RETRIES = "dfs.client.block.write.locateFollowingBlock.retries"
_QUICK_DELAY_MS = 5


class Site(NamedTuple):
    settings: Mapping[str, str] = {}
    final: Mapping[str, str] = {}  # workers keep these, whatever a job asks for

    def number(self, key: str, default: float) -> float:
        return finite(self.settings.get(key, ""), default)

    def quick_closing(self) -> dict[str, str]:
        """Closing an HDFS file otherwise often sleeps 400 ms, and a job closes a dozen.

        The waits double, so a few more retries keep the site's patience.
        """
        if {_FIRST_DELAY, _RETRIES} & set(self.final):
            return {}
        more = int(self.number(_FIRST_DELAY, 400) / _QUICK_DELAY_MS).bit_length()
        return {_FIRST_DELAY: str(_QUICK_DELAY_MS), _RETRIES: str(int(self.number(_RETRIES, 5)) + more)}


def finite(text: str, default: float) -> float:
    try:
        return number if math.isfinite(number := float(text)) else default
    except ValueError:
        return default
