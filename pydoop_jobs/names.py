"""Reads the two-column table that --names labels ids from."""

import re
from pathlib import Path

from pydoop_jobs.errors import InputError
from pydoop_jobs.reading.spreadsheets import whole_table


def read_names(path: Path) -> dict[bytes, bytes]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
    names: dict[str, str] = {}
    for cells in whole_table(text.encode()):
        if any(cells[2:]):
            raise InputError(f"{path} must have two columns, an id and its name; found {', '.join(cells)}")
        if len(cells) < 2 or not all(cells[:2]):  # a title, or an id with no name
            continue
        key = re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", cells[0])  # as a spreadsheet may write a whole number
        if names.setdefault(key, cells[1]) != cells[1]:
            raise InputError(f"{path} gives {key} two names: {names[key]} and {cells[1]}")
    if not names:
        raise InputError(f"{path} must have two columns, an id and its name")
    return {key.encode(): name.encode() for key, name in names.items()}
