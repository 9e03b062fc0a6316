"""The file of --summary, which tells how the last run ended, however early that was."""

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.model.accounts import Accounts
from pydoop_jobs.storage.files import OutputFile

_OPENING = re.compile(rb'\s*\{\s*"status"\s*:\s*"(?:succeeded|failed|running)"\s*(?:\}|,\s*"(\w+)")')
_JSON_LINES = re.compile(rb"\}\s*\n\s*\{")


class Summary:
    """As a context, it notes how its block ends."""

    def __init__(self, path: str | None) -> None:
        self.status = "not run"
        self.facts: dict[str, Any] = {
            "engine": None,
            "application_ids": [],
            "inputs": [],
            "skipped_files": 0,
            "layouts": [],
            "output": None,
            "lines": Accounts().lines._asdict(),
            "unmatched": [],
            "first_rejected": [],
            "hadoop_counters": {},
            "settings": {},
        }
        self.file = OutputFile(path, "summary", self._is_summary) if path else None

    def __enter__(self) -> "Summary":
        self._started = time.monotonic()
        if self.file and self.file.has_result():  # in case this run is killed
            self._write("running")
        return self

    def __exit__(self, _: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            return self._write("succeeded")
        with suppress(JobError):  # the first failure is the one to tell of
            self._write("failed", error)

    def _is_summary(self, head: bytes) -> bool:
        opening = _OPENING.match(head)
        ours = {None, *(key.encode() for key in ("error", "seconds", *self.facts))}
        return opening is not None and opening[1] in ours and not _JSON_LINES.search(head)

    def refuse_if_among(self, real_inputs: Iterable[str]) -> None:
        if self.file:
            try:
                self.file.refuse_if_among(real_inputs)
            except UsageError:
                if not self.file.has_result():  # an empty log, which is not to be written even now
                    self.file = None
                raise

    def _write(self, status: str, error: BaseException | None = None) -> None:
        self.status = status
        if self.file is None:
            return
        told = {
            "status": status,
            "error": (str(error) or type(error).__name__) if error else None,
            **self.facts,
            "seconds": round(time.monotonic() - self._started, 3),
        }
        try:
            self.file.write(json.dumps(told, indent=2).encode() + b"\n")
        except JobError:
            if self.file.has_result():  # on a full disk, none is better than yesterday's
                with suppress(OSError):
                    os.unlink(self.file.path)
            raise
