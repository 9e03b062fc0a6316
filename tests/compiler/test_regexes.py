"""The short cuts round RE2 change no answer."""

import random

import pytest
import re2

from pydoop_jobs import run
from pydoop_jobs.compiler.literals import required_words

PIECES = ["ab", "item", "K", "s", "奶粉", "/", r"\.", r"\|", r"\\", "]", "{", "}", "{2", "-"] * 2
PIECES += [
    ".",
    "[ab]",
    "[]|a]",
    r"[^\]k]",
    "[(]",
    r"\d",
    r"\b",
    "^",
    "$",
    r"\x61",
    r"\pL",
    r"\Qa|\E",
    "[[:alpha:]]",
]
PIECES += ["(?i)", "|", "|", "?", "*", "+", "*?", "{0}", "{0,2}", "{2}", "{,1}"]
TEXTS = [
    "ab",
    "AB",
    "a",
    "b",
    "item",
    "iTem",
    "k",
    "K",
    "\u212a",
    "s",
    "\u017f",
    "奶粉",
    "奶",
    *"/.|\\]{}2-(",
    "x" * 60,
]


def draw_pattern(rng, depth=0):
    def piece():
        is_group = depth < 2 and rng.random() < 0.2
        return (
            f"{rng.choice(['(', '(?:'])}{draw_pattern(rng, depth + 1)})" if is_group else rng.choice(PIECES)
        )

    return "".join(piece() for _ in range(rng.randint(1, 5)))


@pytest.mark.parametrize("seed", range(3))
def test_drawn_patterns_choose_what_the_library_does(seed, tmp_path):
    rng, options, with_words = random.Random(seed), re2.Options(), 0
    options.log_errors = False
    values = sorted({"".join(rng.choices(TEXTS, k=rng.randint(1, 7))) for _ in range(1500)} - {"-"})
    (tmp_path / "a.log").write_text("".join(f"1\x01{value}\n" for value in values), "utf-8")
    for _ in range(150):
        pattern = "(?i)" * (rng.random() < 0.3) + draw_pattern(rng)
        try:
            expected = list(filter(re2.compile(pattern, options).search, values))
        except re2.error:
            continue
        with_words += bool(expected and required_words(pattern.encode()))
        result = run(
            "etl",
            tmp_path / "a.log",
            by="url",
            where=f"url~{pattern}",
            layout=layout(tmp_path),
            engine="local",
        )
        assert [value for (value,) in result.rows] == expected, pattern
    assert with_words > 10


def layout(folder):
    (folder / "own.toml").write_text('separator = "\\u0001"\ncolumns = ["id", "url"]')
    return folder / "own.toml"


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"/(item|product)/[0-9]+\.html", [".html"]),
        ("(?i)bot|spider", ["bot", "pider"]),
        ("^/(?:cart|order)s?$", ["cart", "order"]),
        ("colou?r", ["colo"]),
        ("bot|.", []),
        ("(bot)?", []),
    ],
)
def test_required_words(pattern, words):
    assert sorted(required_words(pattern.encode())) == [word.encode() for word in words]
