"""Finds the first rule that matches an agent, trying only those of which it holds a word."""

import marshal
import re
from functools import cache, cached_property
from typing import Any

MAX_LENGTH = 512  # the rules backtrack, so this is what bounds the time for a hostile agent
# Words are sought in a plain form: in lower case, with a space for all but letters and digits, and margins.
PLAIN = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
MARGIN = "    "

_GROUP = re.compile(r"\\g<(\d)>")


class Found:
    __slots__ = ("_match", "value")

    def __init__(self, value: Any, match: re.Match[str]) -> None:
        self.value = value
        self._match = match

    def filled(self, template: str) -> str:
        """A rule's text with what its groups matched. Some rules name a group that they lack."""
        if "\\" not in template:
            return template
        groups = dict(enumerate(self._match.groups(""), 1))
        return _GROUP.sub(lambda name: groups.get(int(name[1]), ""), template).strip()


class Rules:
    """A table of `indexing`, which is loaded when first used. A hot one loads slower and scans faster."""

    def __init__(self, table: bytes, is_hot: bool = False) -> None:
        self._is_hot = is_hot
        self._table = table

    @cached_property
    def _index(self) -> tuple[Any, list[list[int]], list[tuple[str, Any]]]:
        from ahocorasick_rs import BytesAhoCorasick, Implementation

        words, rules_of_word, rules = marshal.loads(self._table)
        search = BytesAhoCorasick(words, implementation=Implementation.DFA if self._is_hot else None)
        return search.find_matches_as_indexes, rules_of_word, rules

    def first(self, agent: str | None) -> Found | None:
        if agent is None:
            return None
        agent = agent[:MAX_LENGTH]
        find, rules_of_word, rules = self._index
        if hits := find(f"{MARGIN}{agent}{MARGIN}".encode("ascii", "replace").translate(PLAIN), True):
            for number in sorted({number for hit in hits for number in rules_of_word[hit[0]]}):
                pattern, value = rules[number]
                if match := _compiled(pattern).search(agent):
                    return Found(value, match)
        return None


@cache
def _compiled(pattern: str) -> Any:
    try:
        return re.compile(pattern, re.IGNORECASE)
    except re.error:  # a look-behind of no fixed width
        import regex

        return regex.compile(pattern, regex.IGNORECASE)
