"""The networks among a condition's values, as ranges of addresses."""

import re
from collections.abc import Iterable

_NETWORK = re.compile(rb"([0-9]+(\.[0-9]+){3}|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)(/[0-9.]+)?")
_IPV4 = range(0xFFFF << 32, 1 << 48)  # where the kernel keeps those among IPv6's

Ranges = tuple[tuple[int, int], ...]


def networks_among(values: Iterable[bytes], are_addresses: bool) -> tuple[set[bytes], Ranges]:
    """In a column of addresses, one address is a network too, and a slash can mean nothing else."""
    found, ranges = set(), []
    for value in values:
        is_shaped = _NETWORK.fullmatch(value)
        if not ((is_shaped or are_addresses) if b"/" in value else (is_shaped and are_addresses)):
            continue
        try:
            ranges += _ranges(value.decode())
            found.add(value)
        except ValueError:
            if b"/" in value:
                raise ValueError(f"{value.decode()} is no network: write it like 116.228.8.0/22") from None
    return found, _joined(ranges)


def _ranges(text: str) -> list[tuple[int, int]]:
    from ipaddress import ip_network

    network = ip_network(text, strict=False)
    first = int(network.network_address) + _IPV4.start * (network.version == 4)
    last = first + network.num_addresses - 1
    if first < _IPV4.start <= last:
        return [(first, _IPV4.start - 1), *[(_IPV4.stop, last)] * (last >= _IPV4.stop)]
    return [(first, last)]


def _joined(ranges: list[tuple[int, int]]) -> Ranges:
    joined: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if joined and first <= joined[-1][1]:
            first, earlier = joined.pop()
            last = max(last, earlier)
        joined.append((first, last))
    return tuple(joined)
