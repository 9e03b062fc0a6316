"""Examples, taken from the pages that show them."""

import re

from support.commands import ROOT


def examples(page, heading):
    """The blocks of code in a section."""
    section = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^```\w+\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)
