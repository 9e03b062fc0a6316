"""Clients, requests and URLs, worked out in plain Python from values as they print. None is missing."""

import codecs
import ipaddress
import re
import unicodedata
from functools import lru_cache

_PRIVATE = [
    ipaddress.ip_network(network)
    for networks in (
        "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16",
        "::/128 ::1/128 fc00::/7 fe80::/10",
    )
    for network in networks.split()
]
_PLACEHOLDERS = {"-", "unknown", "null", "none", "nil", "undefined", "localhost", "unix:"}


def _address(word):
    if with_port := re.fullmatch(r"(?:(.*:.*)\]|([0-9.]+)):([0-9]{1,5})", word):
        word = (with_port[1] or with_port[2]) if int(with_port[3]) < 65536 else ""
    word = re.sub(r"(:.*?)%[-.\w]+$", r"\1", word, flags=re.ASCII)
    try:
        address = None if "%" in word else ipaddress.ip_address(word)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def addresses(text):
    """Those of a list, up to where it turns into prose."""
    for entry in (text or "").split(","):
        words = [
            word.removeprefix("%20").lstrip("[").rstrip("]") for word in re.split(r"""[ +()"'\\]""", entry)
        ]
        words = list(filter(None, words))
        if len(words) > 1 and not all(_address(word) or word.lower() in _PLACEHOLDERS for word in words):
            return
        yield from filter(None, map(_address, words))


def is_private(address):
    return any(address in network for network in _PRIVATE)


@lru_cache(1 << 12)
def client(*peers, forwarded=None):
    """The address however it is spelled; `str` of it is how it prints."""
    peer = next((address for text in peers for address in addresses(text)), None)
    if peer and not is_private(peer):
        return peer
    return next((address for address in addresses(forwarded) if not is_private(address)), peer)


def request(text):
    """The method and the URL."""
    method, _, rest = (text or "").partition(" ")
    url, versions = re.subn(r" HTTP/[0-9](\.[0-9])?$", "", " " + rest)
    url = url.strip(" ")
    is_bare_url = re.match(r"/|[A-Za-z]+://", url) and not re.search(r" [A-Z]+/[0-9][^ ]*$", url)
    is_request = re.fullmatch(r"[A-Z][-A-Z_]{2,}", method) and url and (versions or is_bare_url)
    return (method, url) if is_request else (None, None)


def with_query(stem, query):
    query = (query or "").removeprefix("?")
    return f"{stem}?{query}" if stem and query and "?" not in stem else stem


def respaced(agent, plus):
    return re.sub(r"\+" if plus else "%20|%2520", " ", agent)


_PATH = re.compile(r"(?:[^/?#]*://[^/?#]*)?([^?#]*)")
_HEX = "[0-9A-Fa-f]"
_ESCAPE = re.compile(rf"""(?:%|\\x)({_HEX}{_HEX})|\\(["\\])""")
_HIGH = rf"(?:%|\\x)[89A-Fa-f]{_HEX}"
_TRAIL = rf"(?:%|\\x)(?:[3-6]{_HEX}|7[0-9A-Ea-e])|\\\\|(?!{_ESCAPE.pattern})[0-~]"
_STATIC = re.compile(
    rb"\.(css|m?js|map|png|jpe?g|gif|webp|avif|svg|ico|bmp|woff2?|[to]tf|eot)\Z", re.IGNORECASE
)


def _unescaped(text):
    latin = _ESCAPE.sub(lambda found: found[2] or chr(int(found[1], 16)), text.encode().decode("latin-1"))
    return latin.encode("latin-1")


def _escapes(data):
    return "".join(f"%{byte:02X}" for byte in data)


def _printable(text):
    return "".join(
        _escapes(each.encode()) if unicodedata.category(each) in ("Cc", "Zl", "Zp") else each for each in text
    )


def path(url, encoding=""):
    return _decoded(_PATH.match(url)[1], encoding, kept=(b"/", b"%")) or "/"


def parameter(url, name):
    """The first of that name, decoded but not yet trimmed."""
    for pair in url.partition("#")[0].partition("?")[2].replace("+", " ").split("&"):
        key, _, value = pair.partition("=")
        if _decoded(key) == name:
            return _decoded(value)
    return ""


def _decoded(text, encoding="", kept=()):
    is_foreign = encoding and not codecs.lookup(encoding).name.startswith("utf")

    def decoded(found):
        data = _unescaped(found[0])
        if data in kept:
            return _escapes(data)
        try:
            text = data.decode(encoding if is_foreign else "utf-8")
        except UnicodeDecodeError:
            text = None
        if text and not (is_foreign and data[0] > 127 and _printable(text) != text):
            return text
        return "".join(chr(byte) if byte < 128 else _escapes([byte]) for byte in data)

    run = f"(?:{_HIGH}(?:{_TRAIL})?)+" if is_foreign else f"(?:{_HIGH})+"
    return _printable(re.sub(f"{run}|{_ESCAPE.pattern}", decoded, text))


def is_page(url):
    before_session = re.split("(?ia);jsessionid=", _PATH.match(url or "")[1])[0]
    return url is not None and not _STATIC.search(_unescaped(before_session))
