"""The modules and data that go with a user's job file, and the folder in which it finds them."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from pydoop_jobs.compiler.stages import Script
from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.model.options import Options, as_list

_OURS = {"pydoop_jobs", "fastparse", "ipdata", "pydoop", "__main__"}  # a job may lie in the checkout


def read_script(name: str, options: Options, stack: ExitStack) -> Script:
    """With --files it gets a folder of links, as a task does, so that the same names open the same files."""
    try:
        script = Script(name, Path(name).read_bytes(), os.path.dirname(os.path.realpath(name)))
    except OSError as error:
        raise UsageError(f"cannot read the job {name}: {error.strerror}") from None
    if not (given := _given(options.get("files", []))):
        return script
    from tempfile import TemporaryDirectory

    folder = os.path.abspath(stack.enter_context(TemporaryDirectory(prefix="pydoop-jobs-")))
    script = script._replace(files=given, folder=folder)
    for link, path in belongings(script).items():
        (folder / Path(link)).parent.mkdir(parents=True, exist_ok=True)
        (folder / Path(link)).symlink_to(path)
    return script


def settle(script: Script) -> str:
    """Makes this process the job's: its modules can be imported and its files opened. Gives its __file__."""
    folder = os.path.abspath(script.folder or script.beside)
    if script.files and script.beside:
        sys.path[:] = map(os.path.abspath, sys.path)
        os.chdir(folder)
    elif script.files:
        _link_into_the_task(folder, (name for name, _ in script.files))
    # Last, so that a job named statistics.py, or a stray random.py beside it, displaces nothing.
    sys.path += filter(None, dict.fromkeys([folder, script.beside]))
    return os.path.join(folder, os.path.basename(script.path)) if script.folder else script.path


def belongings(script: Script, loaded: Iterable[str] = ()) -> dict[str, Path]:
    """Files and folders by their names beside the job: --files, and whatever any import there can reach."""
    given = {name: Path(path) for name, path in script.files}
    found, seen = dict(given), set(_OURS)
    code = (path for name, path in given.items() if _is_module(name, path))
    sources = [script.source, *_sources(code, are_given=True)]
    wanted = {*loaded}
    while sources or wanted:
        wanted.update(*map(_imported_by, sources))
        beside = (entry for each in wanted - seen for entry in _module(each, script.beside))
        modules = {name: path for name, path in beside if name.partition("/")[0] not in given}
        found |= modules
        seen |= wanted
        sources, wanted = list(_sources(modules.values(), are_given=False)), set()
    return found


def files_to_ship(script: Script) -> dict[str, Path]:
    """In the job's process, which also knows what the file imported by a computed name."""
    found = belongings(script, {name.partition(".")[0] for name in list(sys.modules)})
    given = dict(script.files)
    return {name + at: file for name, path in found.items() for at, file in _contents(path, name in given)}


def _given(option: object) -> tuple[tuple[str, str], ...]:
    """Only text is cut at commas, so a `Path` may hold one."""
    items = [option] if isinstance(option, str | os.PathLike) or not isinstance(option, Iterable) else option
    texts = (part for each in items for part in (each.split(",") if isinstance(each, str) else as_list(each)))
    given: dict[str, str] = {}
    for text in texts:
        name = os.path.basename(path := os.path.abspath(text))
        if not (text and name):
            raise UsageError(f"--files needs the name of a file or folder, found {text!r}")
        if not (os.path.isfile(path) or os.path.isdir(path)) or not os.access(path, os.R_OK):
            raise UsageError(f"--files: {text} is no local file or folder that you can read")
        if given.setdefault(name, path) != path:
            raise UsageError(f"--files: {given[name]} and {path} would both be named {name}")
        if name.endswith(".py") or os.path.isfile(os.path.join(path, "__init__.py")):
            _refuse_if_shadowed(name.removesuffix(".py"), path)
    return tuple(given.items())


def _refuse_if_shadowed(module: str, path: str) -> None:
    from importlib.machinery import BuiltinImporter, PathFinder

    spec = module.isidentifier() and (BuiltinImporter.find_spec(module) or PathFinder.find_spec(module))
    if spec and spec.origin:
        place, *_ = spec.submodule_search_locations or [spec.origin]
        if os.path.realpath(place) != os.path.realpath(path):
            raise UsageError(f"--files: import {module} finds another module ({place}), so rename {path}")


def _link_into_the_task(folder: str, names: Iterable[str]) -> None:
    """Its own folder stays the current one: Hadoop's files are there, and it can be written to."""
    for name in names:
        if not os.path.lexists(name):
            os.symlink(os.path.join(folder, name), name)
        elif not os.path.samefile(os.path.join(folder, name), name):
            raise JobError(f"--files: Hadoop has a {name} of its own in a task's folder, so rename yours")


def _is_module(name: str, path: Path) -> bool:
    return name.endswith(".py") or (name.isidentifier() and path.is_dir())


def _module(name: str, folder: str) -> Iterator[tuple[str, Path]]:
    """What importing it takes from the folder: a file, a package, or the code in a plain folder."""
    from importlib.machinery import PathFinder

    spec = PathFinder.find_spec(name, [*sys.path, folder]) if PathFinder.find_spec(name, [folder]) else None
    for place in (spec.submodule_search_locations or [spec.origin or ""]) if spec else ():
        path = Path(place)
        if os.path.realpath(path) != os.path.realpath(os.path.join(folder, path.name)):
            continue  # an installed one wins
        if spec and spec.origin:
            yield path.name, Path(folder, path.name)
        else:
            inside = _contents(Path(folder, name), is_given=False)
            yield from ((name + at, file) for at, file in inside if at.endswith(".py"))


def _contents(path: Path, is_given: bool, above: tuple[Path, ...] = ()) -> Iterator[tuple[str, Path]]:
    """It and all below it, each with what its name adds. Links are followed, but not in a circle."""
    if path.is_file():
        yield "", path
    elif path.is_dir() and path.name not in ("__pycache__", ".git") and path.resolve() not in above:
        yield "", path
        folders = (*above, path.resolve())
        for entry in sorted(path.iterdir()):
            if is_given or _belongs(entry, folders[0]):
                for inner, file in _contents(entry, is_given, folders):
                    yield f"/{entry.name}{inner}", file


def _belongs(entry: Path, package: Path) -> bool:
    """Nobody asked for a package's hidden files, or for what lies outside it, and they may be secrets."""
    real = Path(os.path.realpath(entry))
    if not real.is_relative_to(package):
        return False
    return not any(name.startswith(".") for name in (entry.name, *real.relative_to(package).parts))


def _sources(paths: Iterable[Path], are_given: bool) -> Iterator[bytes]:
    files = (file for path in paths for _, file in _contents(path, are_given))
    return (file.read_bytes() for file in files if file.suffix == ".py" and file.is_file())


def _imported_by(source: bytes) -> Iterator[str]:
    import ast

    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # importing it will say so
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
