"""Browsers, systems, devices and robots, by the rules of Matomo's Device Detector.

The client calls `rules_path()` and ships that file. A task calls `classifier(kind, path)` for a function
of an agent, where `kind` is one of `KINDS`. That of `bot` gives "bot" exactly when that of `device` does.
"""

import marshal
from collections.abc import Callable
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fastparse.words import MAX_LENGTH, Words
from pydoop_jobs.agents.matching import Found, Rules

__all__ = ["KINDS", "MAX_LENGTH", "TASK_MODULES", "classifier", "robots_words", "rules_path"]

KINDS = ("browser", "os", "device", "bot")
# The last two serve `device_detector` on Python 3.10.
TASK_MODULES = ("ahocorasick_rs", "regex", "device_detector", "yaml_rs", "backports", "typing_extensions")

_FILE = "agents.bin"
_DEVICES = {
    "desktop": "desktop",
    "smartphone": "mobile",
    "phablet": "mobile",
    "feature phone": "mobile",
    "tablet": "tablet",
}


def rules_path() -> Path:
    """The installed library's rules with their index, built on first use. It suits any processor."""
    from pydoop_jobs.cache import cached, fingerprint

    def build(folder: Path) -> None:
        from pydoop_jobs.agents.indexing import tables

        (folder / _FILE).write_bytes(b"".join(map(marshal.dumps, tables())))

    library = find_spec("device_detector")  # to import it would take longer than 20,000 agents do
    assert library and library.origin
    rules = sorted(Path(library.origin).with_name("regexes").joinpath("upstream").rglob("*.yml"))
    ours = sorted(Path(__file__).parent.glob("*.py"))
    return cached(f"agents-{fingerprint([*rules, *ours], marshal.version)}", build) / _FILE


def classifier(kind: str, rules_path: str | Path) -> Callable[[str | None], str | None]:
    """The function for one of `KINDS`, which gives None for an unknown value. Threads may share it."""
    function: Callable[[str | None], str | None] = getattr(_Detector(rules_path, kind == "device"), kind)
    return function


def robots_words(rules_path: str | Path) -> Words:
    """An agent that holds none of them is no robot."""
    with open(rules_path, "rb") as file:
        return Rules(marshal.load(file)).words


class _Detector:
    def __init__(self, path: str | Path, with_brands: bool) -> None:
        with open(path, "rb") as file:
            self._robots = Rules(marshal.load(file))
            self._clients = Rules(marshal.load(file))
            self._systems = Rules(marshal.load(file))
            self._brands = Rules(marshal.load(file) if with_brands else b"")  # most of the file
        self._models: dict[bytes, Rules] = {}

    def bot(self, agent: str | None) -> str | None:
        found = self._robots.first(agent)
        return "bot" if found and agent and self._is_robot(found, agent) else None

    def browser(self, agent: str | None) -> str | None:
        found = self._robots.first(agent)
        if not found or found.value[1]:  # a library's name gives way to that of its app
            found = self._clients.first(agent)
        return (found and found.filled(found.value[0])) or None

    def os(self, agent: str | None) -> str | None:
        return self._system(agent).get("name")

    def device(self, agent: str | None) -> str | None:
        if not agent or self.bot(agent):
            return "bot" if agent else None
        if not (brand := self._brands.first(agent)):
            system = self._system(agent)
            if system.get("family") in ("Android", "OpenHarmony") and system["name"] != "Android":
                system = {"name": "Android"}  # their browsers tell a phone from a tablet as Android's do
            return _DEVICES.get(self._unbranded(agent[:MAX_LENGTH], None, system).dtype())
        kind, table = brand.value
        model = table and (self._models.get(table) or self._models.setdefault(table, Rules(table))).first(
            agent
        )
        return _DEVICES.get(model.value if model else kind)

    def _is_robot(self, found: Found, agent: str) -> bool:
        """An HTTP library is a script, unless the agent also names an app, a browser or a system."""
        _, is_library = found.value
        if not is_library:
            return True
        client = self._clients.first(agent)
        return bool(client and client.value[1]) and not self._systems.first(agent)

    def _system(self, agent: str | None) -> dict[str, str]:
        if not (found := self._systems.first(agent)):
            return {}
        name, version = map(found.filled, found.value)
        name, family = self._system_names.get(name.lower(), (name, ""))
        return {"name": name, "family": family, "version": ".".join(version.split(".")[:2])}

    @cached_property
    def _system_names(self) -> dict[str, tuple[str, str]]:
        from device_detector.parser.settings import FAMILY_FROM_OS, OPERATING_SYSTEMS

        return {
            name.lower(): (name, FAMILY_FROM_OS.get(code, "")) for code, name in OPERATING_SYSTEMS.items()
        }

    @cached_property
    def _unbranded(self) -> Any:
        """The library's reasoning about a device of no known brand, less its last guess of a smartphone."""
        from device_detector.parser.device.device import Device

        return type("Unbranded", (Device,), {"DEVICE_TYPE": ""})
