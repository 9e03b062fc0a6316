"""Prints what an extra requires, one to a line, for a user who cannot install into the checkout.

Asked for `pydoop-jobs[extra]`, pip might settle a conflict with a stranger's package of that name.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import tomli


def requirements(extra: str) -> Iterator[str]:
    project = tomli.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    for requirement in project["optional-dependencies"][extra]:
        if own := re.fullmatch(rf"{project['name']}\[(.+)\]", requirement):
            for inner in own[1].split(","):
                yield from requirements(inner)
        else:
            yield requirement


if __name__ == "__main__":
    print(*requirements(sys.argv[1]), sep="\n")
