"""The options of a run. The command line and `pydoop_jobs.run` take the same ones."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from pydoop_jobs.errors import UsageError
from pydoop_jobs.layouts.loading import read_toml

PathName = str | os.PathLike[str]
CONFIG_NAME = "pydoop-jobs.toml"


class Options(TypedDict, total=False):
    output: PathName
    overwrite: bool
    sample: bool
    format: Literal["tsv", "csv", "json", "parquet"]
    by: str | Sequence[str]
    where: str | Sequence[str]
    from_day: str
    to_day: str
    day: str
    top: int
    per: str | Sequence[str]
    measure: Any  # as for a `Job`
    null: str
    dimensions: PathName | Sequence[object]
    standing: Sequence[str]
    files: Sequence[PathName]
    names: PathName
    layout: PathName
    log_format: str
    all_requests: bool
    encoding: str
    timezone: str
    date_format: str
    ip_db: Sequence[PathName]
    max_rejected: float
    min_lines: int
    rejects: PathName
    summary: PathName
    html: PathName
    lang: str
    quiet: bool
    engine: Literal["local", "hadoop"]
    memory: str
    queue: str
    settings: Mapping[str, str]
    task_python: str
    task_archive: PathName


def find_config() -> Path | None:
    if named := os.environ.get("PYDOOP_JOBS_CONFIG"):
        return Path(named)
    checkout = Path(__file__).parents[2]
    return next((path for path in (Path(CONFIG_NAME), checkout / CONFIG_NAME) if path.exists()), None)


def with_config(config: Path | None, inputs: Sequence[str], options: Options) -> tuple[list[str], Options]:
    """Fill in what the team's config file gives and the caller did not."""
    plain = ("engine", "queue", "task_python", "task_archive", "memory")
    keys = ("input", "where", "settings", "ip_db", *plain)
    table = read_toml(config, keys) if config else {}
    merged = options.copy()
    for key in plain:
        if key in table:
            merged.setdefault(key, str(table[key]))  # type: ignore[misc]
    if "where" in table:
        merged.setdefault("standing", as_list(table["where"]))
    if config and "ip_db" in table:
        merged.setdefault("ip_db", [config.parent / name for name in as_list(table["ip_db"])])
    if not isinstance(table.get("settings", {}), dict):
        raise UsageError(f"{config}: settings must be a table, under a line [settings]")
    defaults = _flattened(table.get("settings", {}))
    if misplaced := [key for key in keys if key in defaults]:
        raise UsageError(
            f"{config}: {misplaced[0]} is no setting of Hadoop's: move it above the line [settings]"
        )
    queue = {"mapreduce.job.queuename": merged["queue"]} if "queue" in merged else {}
    merged["settings"] = defaults | queue | _flattened(options.get("settings", {}))
    return list(inputs) or ([] if options.get("sample") else as_list(table.get("input", []))), merged


def setting(text: str) -> tuple[str, str]:
    """The argument of a -D."""
    from argparse import ArgumentTypeError

    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ArgumentTypeError(f"expected KEY=VALUE, found {text!r}")
    return key.strip(), value


def number_setting(settings: Mapping[str, str], key: str, least: int = 1) -> int | None:
    if key not in settings:
        return None
    if not settings[key].strip().isdecimal() or int(settings[key]) < least:
        raise UsageError(f"-D {key} needs a whole number, {least} or more")
    return int(settings[key])


def refuse_options(options: Options, keys: Iterable[str], job: str) -> None:
    for key in keys:
        if key in options:
            raise UsageError(f"--{key.removesuffix('_day').replace('_', '-')} does not apply to {job}")


def as_list(value: object) -> list[str]:
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return [os.fspath(item) if isinstance(item, os.PathLike) else str(item) for item in values]


def _flattened(table: Mapping[str, object], prefix: str = "") -> dict[str, str]:
    """TOML reads an unquoted `a.b = 1` as a table within a table."""
    flat: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = str(value).lower() if isinstance(value, bool) else str(value)
    return flat
