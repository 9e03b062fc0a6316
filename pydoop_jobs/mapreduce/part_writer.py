"""Writes what a user's last class emits into its task's part file."""

from typing import Any

from pydoop.mapreduce import api

from pydoop_jobs.compiler.stages import Stage
from pydoop_jobs.mapreduce.keys import PART
from pydoop_jobs.model.sizes import MIB
from pydoop_jobs.output.encoders import NULL
from pydoop_jobs.output.own_rows import OwnRows


class PartWriter:
    def __init__(self, context: api.Context, stage: Stage) -> None:
        self._context, self._width = context, len(stage.columns)
        self._rows = OwnRows(stage.columns, stage.format, stage.null)
        self._is_plain = stage.is_plain  # then a job's `columns`, which may mean something else, adds none
        self._text, self._has_rows = bytearray(), False
        self.key_is_missing = False  # while the group of the key None is reduced

    def write(self, key: Any, value: Any) -> None:
        """As in Pydoop, a bare None is no column, unless it is seen to stand for one."""
        line = _line(key, value)
        if key is None or value is None:
            is_group = key is None and self.key_is_missing
            if self._width and (is_group or not self._is_plain):
                filled = _line(*((None,) if each is None else each for each in (key, value)))
                line = filled if filled.count(b"\t") + 1 == self._width else line
            elif is_group:
                line = _line((None,), value)
        self._text += line + b"\n"
        if len(self._text) > MIB:
            self._flush()

    def close(self) -> None:
        self._flush()
        if self._has_rows:
            self._emit(self._rows.finish())

    def _flush(self) -> None:
        if self._text:
            self._emit(self._rows.encoded(bytes(self._text)))
            self._has_rows = True
            self._text.clear()

    def _emit(self, encoded: bytes) -> None:
        if encoded:
            self._context.emit(PART, encoded)


def _line(*emitted: Any) -> bytes:
    """Text outside a tuple stays as it is, for jobs that join their own columns."""
    fields: list[bytes] = []
    for each in emitted:
        if isinstance(each, tuple):
            _add_fields(each, fields)
        elif each is not None:
            fields.append(_text(each))
    return b"\t".join(fields)


def _add_fields(values: tuple[Any, ...], fields: list[bytes]) -> None:
    for each in values:
        if isinstance(each, tuple):
            _add_fields(each, fields)
        else:
            text = NULL if each is None else _text(each)
            fields.append(text.replace(b"\t", b"%09").replace(b"\n", b"%0A").replace(b"\r", b"%0D"))


def _text(value: Any) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")
