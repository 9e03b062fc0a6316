"""What an engine does."""

from collections.abc import Callable, Mapping
from typing import Protocol

from pydoop_jobs.compiler.stages import Stage
from pydoop_jobs.storage.protocol import Entry, Location

Emit = Callable[[bytes, bytes], None]


class Engine(Protocol):
    name: str
    application_ids: list[str]
    counters: dict[str, dict[str, int]]
    settings: dict[str, str]
    client_memory: int  # in which the client adds up groups
    most_to_fetch: int  # bytes of groups; more are better left to another stage

    def describe(self) -> str: ...

    def forget_the_last_run(self) -> None:
        """Remove its scratch folders, and count from nothing again."""

    def locate(self, path: str) -> Location: ...

    def tasks_can_write(self, location: Location) -> bool: ...

    def confine(self, inputs: list[Entry], workshops: list[Location]) -> None:
        """Before any scratch folder: keep what tasks make as well guarded as the inputs and the outputs."""

    def scratch(self, name: str) -> Location:
        """A folder that tasks can write, removed when the run is over."""

    def run(
        self, stage: Stage, files: list[Entry], folders: Mapping[bytes, Location], emit: Emit
    ) -> list[Entry]:
        """Tasks write their PART and REJECTS files to `folders`.

        Their other records go to `emit`, but for any groups that stay in the files returned.
        """

    def fetch(self, files: list[Entry], emit: Emit) -> None:
        """The records in files that `run` returned."""
