"""Whether a value, as it prints, meets a condition of text. None is missing."""

import ipaddress
import re
from functools import cache

from support.reference_times import written
from support.reference_web import client, path

_DIVISION = "(省|市|(壮族|回族|维吾尔)?自治区|特别行政区)?"


def parse(condition):
    """The name, the sign and the rest."""
    return re.fullmatch(r"([^=!<>~]+)(![=~]|[<>]=?|[=~])(.*)", condition, re.DOTALL).groups()


def holds(value, sign, wanted, reading=""):
    """`reading` names the derived dimension that gave the value, or is `address`."""
    if sign.endswith("~"):
        found = value is not None and re.search(wanted, value)
    else:
        choices = (choice.replace("\\,", ",").strip(" ") for choice in re.split(r"(?<!\\),", wanted))
        found = any(_is(value, choice, reading) for choice in choices)
    return bool(found) != sign.startswith("!")


def _is(value, choice, reading):
    if value is None or choice in ("", "-"):
        return value is None and choice in ("", "-")
    pieces = [piece.replace("\\*", "*") for piece in re.split(r"(?<!\\)\*", choice)]
    if len(pieces) > 1:
        return re.fullmatch(".*".join(map(re.escape, pieces)), value)
    [choice] = pieces
    if (network := _network(choice)) and ("/" in choice or reading == "address"):
        address = client(value)
        return value == choice or (address is not None and address in network)
    if reading in ("province", "city"):
        return re.fullmatch(re.escape(choice) + (_DIVISION if reading == "province" else "市?"), value)
    return value in (choice, _as_read(choice, reading))


@cache
def _network(text):
    try:
        return ipaddress.ip_network(text if "/" in text else client(str(ipaddress.ip_address(text))))
    except ValueError:
        return None


@cache
def _as_read(choice, reading):
    if reading in ("time", "hour", "day"):
        return str(written(choice))[: {"time": 19, "hour": 13, "day": 10}[reading]]
    if reading == "month":
        return "{}-{:0>2}".format(*re.fullmatch(r"(\d{4})\D?(\d\d?)月?", choice).groups())
    if reading in ("host", "referer_host"):
        return re.sub(r"^([^:]*):\d+$", r"\1", choice.encode().lower().decode())
    return path(choice) if reading == "path" else choice
