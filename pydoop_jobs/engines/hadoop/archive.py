"""The archive that a job carries, so that nothing need be installed on the workers."""

import sys
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from pydoop_jobs.cache import cached, fingerprint
from pydoop_jobs.reading.compression import TASK_MODULES

_IN_ENGINES = ("__init__.py", "contract.py", "ring.py", "task.py", "wire.py")
_IN_STORAGE = ("__init__.py", "protocol.py")
# What a task, or a user's file in one, imports from this package.
_OURS = (
    *("__init__.py", "api.py", "errors.py", "per_line.py", "_bundled"),
    *("agents", "compiler", "layouts", "mapreduce", "model", "output", "reading"),
    *("engines/__init__.py", *(f"engines/hadoop/{name}" for name in _IN_ENGINES)),
    *(f"storage/{name}" for name in _IN_STORAGE),
)
_PACKAGES = ("fastparse", "re2", "cloudpickle", *TASK_MODULES)
_UNUSED = {"__pycache__", "tests", "include", "src"}
_UNUSED_ENDINGS = (".pyi", ".pyx", ".pxd", ".pxi", ".h")
_UNUSED_IN_ARROW = ("flight", "substrait", "acero", "dataset", "gandiva", "cuda")


def task_archive(with_interpreter: bool, extras: Iterable[str]) -> Path:
    files = dict(_package_files((*_PACKAGES, *extras)))
    for name in _OURS:
        files.update(_files_at(Path(__file__).parents[2] / name, f"site/pydoop_jobs/{name}"))
    files["start.py"] = Path(__file__).with_name("start.py")

    def build(folder: Path) -> None:
        from pydoop_jobs.engines.hadoop.packing import pack

        pack(files, with_interpreter, folder / "runtime.tgz")

    facts = [*files.values(), Path(sys.executable).resolve()]
    return cached(f"runtime-{fingerprint(facts, with_interpreter)}", build) / "runtime.tgz"


def _package_files(packages: tuple[str, ...]) -> Iterator[tuple[str, Path]]:
    for package in packages:
        spec = find_spec(package)
        if spec and spec.origin and not spec.submodule_search_locations:
            yield f"site/{Path(spec.origin).name}", Path(spec.origin)
        for folder in map(Path, (spec and spec.submodule_search_locations) or ()):
            yield from _files_at(folder, f"site/{package}")
            yield from _files_at(folder.with_name(f"{package}.libs"), f"site/{package}.libs")


def _files_at(path: Path, name: str) -> Iterator[tuple[str, Path]]:
    if path.is_dir():
        for inner in sorted(path.iterdir()) if path.name not in _UNUSED else ():
            yield from _files_at(inner, f"{name}/{inner.name}")
    elif path.exists() and not path.name.endswith(_UNUSED_ENDINGS) and not _is_unused_arrow(name):
        yield name, path


def _is_unused_arrow(name: str) -> bool:
    return "pyarrow" in name and any(part in name.rpartition("/")[2] for part in _UNUSED_IN_ARROW)
