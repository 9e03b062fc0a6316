"""Things built once and kept between runs: safe under concurrent runs, and rebuilt when damaged."""

import fcntl
import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from pydoop_jobs.errors import JobError

_MANIFEST = ".manifest"


def cache_dir() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("PYDOOP_JOBS_CACHE") or Path(base, "pydoop-jobs")).absolute()


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """The cache folder `name`. If it is absent or damaged, `build` first fills an empty one."""
    folder = cache_dir() / name
    if _is_intact(folder):
        return folder
    import shutil

    try:
        cache_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = open(f"{folder}.lock", "w")  # noqa: SIM115
    except OSError as error:
        raise JobError(
            f"cannot write the cache: {error}. Name another folder in $PYDOOP_JOBS_CACHE."
        ) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _is_intact(folder):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            (folder / _MANIFEST).write_text(_describe(folder))  # last: it marks the folder as whole
    return folder


def fingerprint(files: Iterable[Path], *facts: object) -> str:
    """A short name part that changes when any of the files or facts does."""
    text = repr([facts, *((str(file), _identity(file)) for file in files)]).encode()
    return f"{zlib.crc32(text):08x}{zlib.crc32(text[::-1]):08x}"


def _identity(file: Path) -> tuple[int, int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _describe(folder: Path) -> str:
    return fingerprint(
        sorted(file for file in folder.rglob("*") if file.name != _MANIFEST and file.is_file())
    )


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / _MANIFEST).read_bytes() == _describe(folder).encode()
    except OSError:
        return False
