"""Finds the JDK, and compiles Java classes with it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydoop_jobs.cache import cached, fingerprint
from pydoop_jobs.engines.hadoop.programs import MissingToolError, run_program
from pydoop_jobs.errors import JobError
from pydoop_jobs.hadoop_home import Hadoop

_OPTIONS = ("-nowarn", "-proc:none", "-encoding", "UTF-8", "-J-XX:TieredStopAtLevel=1")
_FOR_JAVA_8 = ("-source", "8", "-target", "8")  # which many clusters still run, whatever the client has


def support_jar(hadoop: Hadoop) -> Path:
    """The classes in java/."""
    return build_jar(hadoop, "support", sorted(Path(__file__).with_name("java").glob("*.java")))


def build_jar(
    hadoop: Hadoop, name: str, sources: Sequence[Path], extra_classpath: Sequence[Path] = ()
) -> Path:
    """Compiled against the user's own Hadoop, once."""

    def build(folder: Path) -> None:
        import zipfile

        printed = run_program(str(hadoop.command), [hadoop.command, "classpath"], stderr=subprocess.PIPE)
        with tempfile.TemporaryDirectory() as classes, zipfile.ZipFile(folder / f"{name}.jar", "w") as jar:
            compile_java(sources, [printed.splitlines()[-1], *extra_classpath], Path(classes))
            for file in sorted(Path(classes).rglob("*.class")):
                jar.writestr(zipfile.ZipInfo(str(file.relative_to(classes))), file.read_bytes())

    identity = fingerprint([*sources, *extra_classpath], hadoop.command.resolve())
    return cached(f"{name}-jar-{identity}", build) / f"{name}.jar"


def compile_java(
    sources: Sequence[Path],
    classpath: Sequence[str | Path],
    classes: Path,
    java_home: str | None = None,
    target: Sequence[str] = _FOR_JAVA_8,
) -> None:
    javac = _find_javac(java_home or os.environ.get("JAVA_HOME"))
    places = ["-cp", os.pathsep.join(map(str, classpath)), "-d", str(classes)]
    run_program(javac, [javac, *_OPTIONS, *target, *places, *sources])


def find_java(needed_by: str) -> str:
    """As Hadoop's scripts do: where $JAVA_HOME is set, no other will do."""
    home = os.environ.get("JAVA_HOME")
    if java := shutil.which("java", path=f"{home}/bin" if home else None):
        return java
    problem = f"$JAVA_HOME is {home}, which has no bin/java" if home else "there is no java on the PATH"
    raise MissingToolError(
        f"{needed_by} needs a JDK, and {problem}. "
        "Install one (Debian: default-jdk-headless), or name its folder in $JAVA_HOME."
    )


def _find_javac(home: str | None) -> str:
    folders = [*([f"{home}/bin", f"{home}/../bin"] if home else []), *os.get_exec_path()]
    if javac := shutil.which("javac", path=os.pathsep.join(folders)):
        return javac
    raise JobError(
        "a first run compiles a few Java classes, and no javac is in $JAVA_HOME or on the PATH. "
        "Install a JDK on this machine (Debian: default-jdk-headless); the workers need none."
    )
