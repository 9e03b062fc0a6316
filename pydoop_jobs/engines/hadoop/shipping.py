"""Puts what tasks need into the user's private folder on the cluster, and names it in the job's settings."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from pydoop_jobs import agents
from pydoop_jobs.cache import cached, fingerprint
from pydoop_jobs.compiler.stages import Script, Stage
from pydoop_jobs.engines.hadoop.archive import task_archive
from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.model.options import Options
from pydoop_jobs.model.sizes import MIB
from pydoop_jobs.storage.disk import LocalStorage
from pydoop_jobs.storage.protocol import Location

if TYPE_CHECKING:
    from tarfile import TarInfo

_IP_TABLE, _OWN_FILES = "pydoop-jobs.ranges", "pydoop-jobs-files"
_AGENT_RULES = "pydoop-jobs.agents"
_OURS, _THEIRS = "pydoop-jobs", "pydoop-jobs-environment"
_FILES, _ARCHIVES = "mapreduce.job.cache.files", "mapreduce.job.cache.archives"


class Luggage:
    """Local files, each with the name that it has in a task's folder."""

    def __init__(self, stage: Stage, options: Options, jar: Path) -> None:
        environment = Path(options["task_archive"]) if "task_archive" in options else None
        python = options.get("task_python", "")
        self._archives = {}
        if environment:
            if not environment.is_file() or not re.search(r"\.(tgz|tar\.gz|tar|zip)$", environment.name):
                raise UsageError(
                    f"--task-archive needs a .tgz, .tar.gz, .tar or .zip file; {environment} is none"
                )
            self._archives[_THEIRS] = environment
            python = os.path.join(_THEIRS, python or "bin/python")
        with_agents = stage.has_classes or any(question.may_read_agents for question in stage.questions)
        extras = [*["pyarrow"] * (stage.format == "parquet"), *agents.TASK_MODULES * with_agents]
        self._archives[_OURS] = task_archive(not python, extras)
        # Pipes runs the first. The jar is on the class path by being in the task's folder.
        self._files = {"pydoop-jobs.sh": _launcher(python), "pydoop-jobs.jar": jar}
        if stage.ip_table:
            self._files[_IP_TABLE] = Path(stage.ip_table)
        if with_agents:
            self._files[_AGENT_RULES] = agents.rules_path()
        self._own = _own_files(stage.script) if stage.script else {}

    def ship(self, store: Location, unfinished: Location, given: Mapping[str, str]) -> dict[str, str]:
        present = {entry.name: entry.size for entry in store.entries()}
        settings = {}
        for key, files in ((_FILES, self._files), (_ARCHIVES, self._archives)):
            uris = [
                f"{quote(_uploaded(file, store, unfinished, present), safe='/:@[]')}#{link}"
                for link, file in files.items()
            ]
            if key == _ARCHIVES and self._own:  # they may be secret, so they go with the run's folder
                archive = (unfinished / f"{_OWN_FILES}.tar").path
                unfinished.storage.write(archive, _packed(self._own))
                uris.append(f"{quote(archive, safe='/:@[]')}#{_OWN_FILES}")
            settings[key] = ",".join([*uris, *filter(None, [given.get(key)])])
        return settings


def as_shipped(stage: Stage) -> Stage:
    """With the paths that its files have in a task's folder."""
    script = stage.script and stage.script._replace(beside="", folder=_OWN_FILES)
    return stage._replace(ip_table=_IP_TABLE, agent_rules=_AGENT_RULES, script=script)


def _own_files(script: Script) -> dict[str, Path]:
    from pydoop_jobs.mapreduce.own_files import files_to_ship

    return script.host.call(files_to_ship, script) if script.host else files_to_ship(script)


def _packed(files: dict[str, Path]) -> Iterator[bytes]:
    import tarfile
    from tempfile import TemporaryFile

    with TemporaryFile() as packed:
        with tarfile.open(fileobj=packed, mode="w", dereference=True, format=tarfile.GNU_FORMAT) as archive:
            for name, path in files.items():
                try:
                    archive.add(path, name, recursive=False, filter=_private)
                except OSError as error:
                    raise UsageError(f"cannot ship {path}: {error.strerror}") from None
        packed.seek(0)
        yield from iter(lambda: packed.read(MIB), b"")


def _private(member: "TarInfo") -> "TarInfo":
    member.mode, member.uid, member.gid, member.uname, member.gname = 0o700, 0, 0, "", ""
    return member


def _launcher(python: str) -> Path:
    script = Path(__file__).with_name("launcher.sh")
    text = f"python={shlex.quote(python)}\nours={_OURS}\n{script.read_text()}"
    folder = cached(
        f"launcher-{fingerprint([], text)}", lambda folder: (folder / script.name).write_text(text)
    )
    return folder / script.name


def _uploaded(file: Path, store: Location, unfinished: Location, present: dict[str, int]) -> str:
    """Published by a rename that never replaces: a changed time stamp fails the jobs using the file."""
    ending = ".tgz" if file.name.endswith(".tar.gz") else file.suffix
    name = f"{re.sub(r'[^A-Za-z]', '', file.stem)[:20]}-{_content_digest(file)}{ending}"
    storage, target, size = store.storage, (store / name).path, file.stat().st_size
    if present.get(name) != size:
        storage.write((unfinished / name).path, LocalStorage().read(str(file)))
        if name in present:  # damaged
            storage.remove(target)
        try:
            storage.rename((unfinished / name).path, target)
        except JobError:
            if storage.status(target) is None:  # otherwise another run was quicker
                raise
    return target


def _content_digest(file: Path) -> str:
    def compute(folder: Path) -> None:
        import hashlib

        digest = hashlib.sha256()
        for block in LocalStorage().read(str(file)):
            digest.update(block)
        (folder / "sha256").write_text(digest.hexdigest()[:32])

    return (cached(f"digest-{fingerprint([file.absolute()])}", compute) / "sha256").read_text()
