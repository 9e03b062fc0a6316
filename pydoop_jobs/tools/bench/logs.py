"""The benchmark's input on this machine: the user's files, or made-up ones."""

import gzip
import random
import shutil
from pathlib import Path
from typing import NamedTuple

from pydoop_jobs.engines.local.feeding import FileSource
from pydoop_jobs.errors import UsageError
from pydoop_jobs.layouts.layout import Syntax
from pydoop_jobs.layouts.loading import BUILT_IN, load_layout
from pydoop_jobs.reading.probe import recognise
from pydoop_jobs.reading.text import HEAD, Text
from pydoop_jobs.storage.disk import LocalStorage, local_path
from pydoop_jobs.storage.inputs import find_inputs
from pydoop_jobs.storage.protocol import Location, Piece
from pydoop_jobs.tools.bench.race import say
from pydoop_jobs.tools.bench.rivals.workload import JSON_KEYS, WEB_LAYOUTS

_AGES = ("30-34", "35-39", "40-44", "45-49")
_AD_HEADER = "ad_id,age,gender,interest,Impressions,Clicks,Spent,Total_Conversion,Approved_Conversion\n"


class Recipe(NamedTuple):
    size: int | None
    lines: int | None
    seed: int
    layout: str = "track2013"  # or `ads`
    days: int = 1
    broken: float = 0
    agents: int | None = None
    files: int = 1
    gzip: bool = False


class Log(NamedTuple):
    arguments: list[str]  # as our jobs are given them
    files: list[str]  # on this machine
    size: int
    name: str

    def text(self) -> Text:
        """Of the first file."""
        return Text(Piece(self.files[0], self.files[0], 0, 0, HEAD), FileSource())

    def web_layout(self) -> str | None:
        """Which of the rivals' scans of a web server's log suits the first file, if any."""
        text = self.text()
        fit, first = (
            recognise(text, map(load_layout, BUILT_IN)),
            text.head.partition(b"\n")[0].decode(errors="replace"),
        )
        if not fit or fit.layout.syntax is not Syntax.JSON:
            return "combined" if fit and fit.layout.name == "combined" else None
        if absent := [key for key in JSON_KEYS.values() if f'"{key}"' not in first]:
            raise UsageError(
                f"the rivals know JSON lines by nginx's names, and these have no {', '.join(absent)}"
            )
        return "json"


def find_log(inputs: list[str], origin: str = "") -> Log:
    paths = [local_path(path) for path in inputs]
    found = find_inputs([Location(LocalStorage(), path) for path in paths])
    count = f" in {len(found.files):,} files" * (len(found.files) > 1)
    return Log(paths, [file.path for file in found.files], found.size, size_text(found.size) + count + origin)


def size_text(size: int) -> str:
    units = (1e12, "TB"), (1e9, "GB"), (1e6, "MB")
    scale, unit = next((pair for pair in units if size >= 0.9995 * pair[0]), (1e3, "kB"))
    return f"{size / scale:.3g} {unit}"


def make_log(recipe: Recipe, folder: Path) -> Log:
    from pydoop_jobs.tools.generate import generate

    folder.mkdir()
    if (recipe.size or 0) * (1 + (recipe.files > 1)) > shutil.disk_usage(folder).free:
        raise UsageError(f"{folder.parent} has no room for the input. Name another folder in $TMPDIR.")
    is_web = recipe.layout in WEB_LAYOUTS
    file = folder / ("ads.csv" if recipe.layout == "ads" else "access.log" if is_web else "track.log")
    say(f"generating {size_text(recipe.size) if recipe.size else f'{recipe.lines:,} lines'}")
    if recipe.layout == "ads":
        _write_ads(file, recipe)
    else:
        size, lines, seed, layout, days, broken, agents, *_ = recipe
        generate(
            file, size=size, lines=lines, seed=seed, layout=layout, days=days, broken=broken, agents=agents
        )
    if recipe.files > 1 or recipe.gzip:
        _divide(file, recipe)
    kind = " of gzip" * recipe.gzip + " with tabs" * (recipe.layout == "track2015")
    kind += f", {recipe.layout}" * is_web
    kind += f", {recipe.agents:,} agents" if recipe.agents and recipe.layout != "ads" else ""
    return find_log(
        [str(folder if recipe.files > 1 else next(folder.iterdir()))], f"{kind}, seed {recipe.seed}"
    )


def _write_ads(file: Path, recipe: Recipe) -> None:
    """One made-up block of rows, repeated."""
    dice, rows = random.Random(recipe.seed), []
    for number in range(100_000):
        shown, purchases = int(10 ** dice.uniform(2, 6)), int(dice.expovariate(0.7))
        clicks = shown // dice.randint(3000, 9000)
        person = f"{dice.choice(_AGES)},{dice.choice('FM')},{dice.randint(2, 114)}"
        money = f"{clicks * dice.uniform(1, 2):.2f},{purchases + dice.randint(0, 3)},{purchases}"
        rows.append(f"{700_000 + number},{person},{shown},{clicks},{money}\n")
    count = recipe.lines or (recipe.size or 0) * len(rows) // sum(map(len, rows))
    whole, rest = divmod(count, len(rows))
    file.write_text(_AD_HEADER)
    with open(file, "a") as text:
        text.writelines(["".join(rows)] * whole + rows[:rest])


def _divide(file: Path, recipe: Recipe) -> None:
    """Replaces the file with pieces of whole lines, compressed as `gzip` does by default."""
    size = file.stat().st_size
    with open(file, "rb") as source:
        header = source.readline() if recipe.layout == "ads" else b""
        for number in range(recipe.files):
            end = size * (number + 1) // recipe.files
            path = file.with_name(f"{file.stem}-{number:05}{file.suffix}" + ".gz" * recipe.gzip)
            with gzip.open(path, "wb", compresslevel=6) if recipe.gzip else open(path, "wb") as piece:
                piece.write(header)
                while (left := end - source.tell()) > 0:
                    piece.write(source.read(min(left, 1 << 22)) + source.readline())
    file.unlink()
