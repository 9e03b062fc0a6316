"""Finds words of which any match of a regular expression holds one, so that most values are spared RE2.

It may always find none, and does wherever the syntax is out of the ordinary.
"""

import re
from collections.abc import Iterator

_CASELESS = "(?i)"
_UNUSUAL = re.compile(r"\\[QpPx0-9]|\[:|\(\?(?!:)")
_TOKEN = re.compile(r"\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?:|\{[0-9,]*\}|\\?.", re.DOTALL)
_LITERAL = re.compile(r"[^][(){}|.*+?^$\\]|\\[^0-9A-Za-z]")
_FOLDS_BEYOND_ASCII = re.compile(r"[kKsS\x80-\U0010ffff]")  # as k does to the sign for kelvin
_MOST_WORDS = 6
_SHORTEST = 2

Words = frozenset[bytes]  # none if nothing is known


def required_words(pattern: bytes) -> Words:
    """For a pattern that RE2 accepts. The words' ASCII letters may be in either case."""
    text = pattern.decode(errors="replace")
    is_caseless, text = text.startswith(_CASELESS), text.removeprefix(_CASELESS)
    if _UNUSUAL.search(text) or text.count("(") > 100:
        return Words()
    return _of_a_group(iter([*_TOKEN.findall(text), ")"]), is_caseless)


def _of_a_group(tokens: Iterator[str], is_caseless: bool) -> Words:
    """Takes its tokens, with the bracket that ends it."""
    branches: list[list[str | Words]] = [[]]
    while (token := next(tokens)) != ")":
        if token == "|":
            branches.append([])
        elif token[0] == "(":
            branches[-1].append(_of_a_group(tokens, is_caseless))
        elif token[0] in "*+?{":
            branches[-1][-1:] = [Words()]
        elif _LITERAL.fullmatch(token) and not (is_caseless and _FOLDS_BEYOND_ASCII.search(token)):
            branches[-1].append(token[-1])
        else:
            branches[-1].append(Words())
    each = [max(_choices(branch), key=_worth) for branch in branches]
    words = Words().union(*each)
    return words if all(map(_worth, each)) and len(words) <= _MOST_WORDS else Words()


def _choices(branch: list[str | Words]) -> Iterator[Words]:
    run = ""
    for part in [*branch, Words()]:
        if isinstance(part, str):
            run += part
        else:
            yield from (Words([run.encode()]), part)
            run = ""


def _worth(words: Words) -> float:
    shortest = min(map(len, words), default=0)
    return min(shortest, 5) + 1 / len(words) if shortest >= _SHORTEST else 0
