"""Reads the library's rules, and finds for each some words of which a matching agent must hold one."""

import marshal
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml_rs
from device_detector.settings import BOUNDED_REGEX, ROOT

from fastparse.words import LONGEST_WORD, MARGIN_LENGTH, PLAIN

if sys.version_info >= (3, 11):
    from re import _parser as sre_parse  # type: ignore[attr-defined]
else:
    import sre_parse

# In the library's order, for the first rule that matches wins.
_CLIENTS = ("feed_readers", "mobile_apps", "mediaplayers", "pim", "browsers", "libraries")
_BRANDS = ("consoles", "car_browsers", "cameras", "portable_media_player", "mobiles")

_ANY_DIGIT = bytes.maketrans(b"123456789", b"0" * 9)
# Words that most agents hold make a poor index. This text changes the speed, never an answer.
_USUAL = (
    b"    Mozilla/5.0 (Linux; U; Android 4.4; zh-cn; Build/; wv) AppleWebKit/537.36 (KHTML, like Gecko) "
    b"Version/4.0 Chrome/120.0.0.0 Mobile Safari/537.36    Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:1) "
    b"Gecko/20100101 Firefox/1 (Macintosh; Intel Mac OS X 10_15_7) (iPhone; CPU iPhone OS 17 like Mac OS X) "
    b"Mobile/15E148    Mozilla/4.0 (compatible; MSIE 8.0; Windows NT 6.1; WOW64; Trident/4.0; .NET CLR 2) "
    b"(X11; Linux x86_64; en-US) (Linux; Android 10; "
).translate(PLAIN.translate(_ANY_DIGIT))
_LONG_ENOUGH = 10
_MOST_WAYS = 4096

Rule = tuple[str, Any]
# One way through a pattern so far: the best word on it, and the text since that was last broken off.
Way = tuple[bytes, bytes]


def tables() -> list[bytes]:
    """Those of robots, clients, systems and brands."""
    systems = [(rule["regex"], (rule["name"], str(rule.get("version", "")))) for rule in _read("oss")]
    return [
        table(_named("bots", "client/libraries")),
        table(_named(*(f"client/{name}" for name in _CLIENTS))),
        table(systems),
        table(_brand(rule) for name in _BRANDS for rule in _read(f"device/{name}").values()),
    ]


def _read(name: str) -> Any:
    return yaml_rs.loads(Path(ROOT, f"regexes/upstream/{name}.yml").read_text("utf-8"))


def _named(*files: str) -> Iterator[Rule]:
    for file in files:
        for rule in _read(file):
            yield rule["regex"], (str(rule["name"]), file == "client/libraries")


def _brand(rule: dict[str, Any]) -> Rule:
    kind = rule.get("device", "")
    models = [(model["regex"], model.get("device", kind)) for model in rule.get("models", ())]
    while models and models[-1][1] == kind:  # the answer is the same with or without them
        models.pop()
    return rule["regex"], (kind, table(models) if models else None)


def table(rules: Iterable[Rule]) -> bytes:
    """What `Rules` loads, for patterns in the library's form and their values."""
    parts: list[Rule] = []
    rules_of_word: dict[bytes, list[int]] = {}
    for pattern, value in rules:
        # Small patterns are quick to compile and to try, but groups keep their numbers only in the whole.
        has_groups = isinstance(value, tuple) and any(
            "\\g<" in text for text in value if isinstance(text, str)
        )
        for part in [pattern] if has_groups else _alternatives(pattern):
            for word in _words(part):
                rules_of_word.setdefault(word[:LONGEST_WORD], []).append(len(parts))
            parts.append((_bounded(_with_plain_lookbehinds(part)), value))
    return marshal.dumps((list(rules_of_word), list(rules_of_word.values()), parts))


def _bounded(pattern: str) -> str:
    """A rule must start a word. One that takes any start of a word means the same without, in linear time."""
    rest = pattern.removeprefix("[a-z0-9_-]*(")
    return BOUNDED_REGEX.format(pattern) if rest == pattern else f"({rest}"


def _alternatives(pattern: str) -> list[str]:
    parts, depth = [""], 0
    for token in re.findall(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.", pattern, re.DOTALL):
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _with_plain_lookbehinds(pattern: str) -> str:
    """`(?<!a|bc)` as `(?<!a)(?<!bc)`, which `re` takes. That saves a run the import of `regex`."""
    return re.sub(
        r"\(\?<!((?:\\.|[^()\\])*)\)",
        lambda match: "".join(f"(?<!{part})" for part in _alternatives(match[1])),
        pattern,
    )


def _words(pattern: str) -> list[bytes]:
    """A space stands for no word: every agent's margin has one."""
    try:
        parsed = sre_parse.parse(pattern)
    except re.error:  # syntax that only `regex` knows
        return [b" "]
    # The library's rules start after a sign that is no letter or digit.
    return sorted({best for best, _ in _broken(_followed({(b" ", b" ")}, parsed))})


def _followed(ways: set[Way], items: Iterable[tuple[Any, Any]]) -> set[Way]:
    for operator, argument in items:
        match str(operator), argument:
            case "LITERAL", code:
                after = _extended(ways, [code])
            case "IN", members if len(members) <= 6 and all(str(kind) == "LITERAL" for kind, _ in members):
                after = _extended(ways, [code for _, code in members])
            case "AT", sre_parse.AT_BEGINNING:
                after = {(best, b" " * MARGIN_LENGTH) for best, _ in ways}
            case "AT", sre_parse.AT_END:
                after = _broken(_extended(ways, b" "))
            case "AT" | "ASSERT" | "ASSERT_NOT", _:
                continue
            case "SUBPATTERN", (*_, inner):
                after = _followed(ways, inner)
            case "BRANCH", (_, branches):
                after = {way for branch in branches for way in _followed(ways, branch)}
            case "MAX_REPEAT" | "MIN_REPEAT", (0, 1, inner):
                after = ways | _followed(ways, inner)
            case "MAX_REPEAT" | "MIN_REPEAT", (least, _, inner) if least:
                after = _broken(_followed(ways, inner))
            case _:
                after = _broken(ways)
        ways = after if len(after) <= _MOST_WAYS else _broken(ways)
    return ways


def _extended(ways: set[Way], codes: Iterable[int]) -> set[Way]:
    def longer(best: bytes, text: bytes) -> Way:
        if _is_enough(best):
            return best, b""
        return (text, b"") if _is_enough(text) else (best, text)

    signs = {bytes([min(code, 255)]).translate(PLAIN) for code in codes}
    return {longer(best, text + sign) for best, text in ways for sign in signs}


def _broken(ways: set[Way]) -> set[Way]:
    return {(max(way, key=_worth), b"") for way in ways}


def _is_enough(word: bytes) -> bool:
    return _worth(word) >= (True, _LONG_ENOUGH)


def _worth(word: bytes) -> tuple[bool, int, int]:
    return word.translate(_ANY_DIGIT) not in _USUAL, len(word.replace(b" ", b"")), len(word)
