"""Finds the first rule that matches an agent, trying only those of which it holds a word."""

import marshal
import re
from functools import cache, cached_property
from typing import Any

from fastparse.words import MAX_LENGTH, Words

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
    """A table of `indexing`, which is loaded when first used."""

    def __init__(self, table: bytes) -> None:
        self._table = table

    @cached_property
    def _index(self) -> tuple[Words, list[list[int]], list[tuple[str, Any]]]:
        words, rules_of_word, rules = marshal.loads(self._table)
        return Words(words), rules_of_word, rules

    @property
    def words(self) -> Words:
        return self._index[0]

    def first(self, agent: str | None) -> Found | None:
        if agent is None:
            return None
        agent = agent[:MAX_LENGTH]  # the rules backtrack, so this bounds the time for a hostile one
        words, rules_of_word, rules = self._index
        if hits := words.found_in(agent):
            for number in sorted({number for hit in hits for number in rules_of_word[hit]}):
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
