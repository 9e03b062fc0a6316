"""What tasks saw in their files, where only the whole input shows whether it matters."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydoop_jobs.errors import InputError

_HOUR = 3600
_WAY_OUT = "Give the zone to count them in, such as --timezone Asia/Shanghai."


class Sightings(NamedTuple):
    layouts: Mapping[str, str] = {}  # each with its first file
    columns: Mapping[str, bool] = {}  # whether each of those that lines may lack was found
    offsets: Sequence[Sequence[Any]] = ()  # the least and the greatest from UTC, each with a file
    met_no_offset: bool = False  # in a time that a length is measured by
    met_other_bytes: bool = False  # than UTF-8
    conditions: Mapping[str, bool] = {}  # whether each matched a line
    skipped: Mapping[str, str] = {}  # standing conditions, each with a file that lacks its column
    unforeseen: Mapping[str, str] = {}  # keys of JSON that its head lacked, each with a file
    spellings: Mapping[str, str] = {}  # a kind of number and its column, with an example
    lines_in_days: int = 0  # of data, within --from and --to

    def plus(self, other: "Sightings") -> "Sightings":
        offsets = sorted(map(tuple, (*self.offsets, *other.offsets)))
        return Sightings(
            dict(sorted([*self.layouts.items(), *other.layouts.items()], reverse=True)),
            dict(sorted([*self.columns.items(), *other.columns.items()])),
            offsets[:1] + offsets[-1:],
            self.met_no_offset or other.met_no_offset,
            self.met_other_bytes or other.met_other_bytes,
            dict(sorted([*self.conditions.items(), *other.conditions.items()])),
            dict(sorted([*self.skipped.items(), *other.skipped.items()], reverse=True)),
            dict(sorted([*self.unforeseen.items(), *other.unforeseen.items()], reverse=True)),
            dict(sorted([*self.spellings.items(), *other.spellings.items()], reverse=True)),
            self.lines_in_days + other.lines_in_days,
        )

    @property
    def unmatched(self) -> list[str]:
        return [text for text, has_matched in self.conditions.items() if text and not has_matched]

    def check_keys(self) -> None:
        for name, file in self.unforeseen.items():
            raise InputError(
                f"{file} has the key {name!r}, which its first lines lack, so it was not read. "
                f'Give --layout a TOML file with syntax = "json" and aliases = {{ "{name}" = ["{name}"] }}'
            )

    def check_numbers(self, may_reject: bool) -> None:
        """Thousands would be lost from a sum, however few such values there are."""
        for key, example in self.spellings.items():
            kind, name = key.split(" ", 1)
            is_misread = kind == "point-three" and f"decimal-comma {name}" in self.spellings
            if is_misread or (kind == "comma-three" and not may_reject):
                raise InputError(
                    f"{name} has {example!r}, whose mark may stand for decimals or for thousands. "
                    "Save the column with no marks between thousands, and not with 3 places after a comma"
                )

    def check(self) -> None:
        for name, is_found in self.columns.items():
            if not is_found:
                raise InputError(f"no line has a value for {name!r}: is it logged, and spelled so?")
        zones = [f"{_printed(offset)} ({file})" for offset, file in self.offsets]
        # An hour's difference is daylight-saving time.
        if zones and self.offsets[1][0] - self.offsets[0][0] > _HOUR:
            raise InputError(f"the input has times at {zones[0]} and at {zones[1]}. {_WAY_OUT}")
        for zone, (offset, _) in zip(zones, self.offsets, strict=True):
            if offset and self.met_no_offset:
                raise InputError(f"the input has times at {zone} and times with no zone. {_WAY_OUT}")


def _printed(offset: int) -> str:
    return f"{'-' if offset < 0 else '+'}{abs(offset) // _HOUR:02}:{abs(offset) // 60 % 60:02}"
