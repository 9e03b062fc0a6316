"""Finds the JDK, and compiles Java classes with it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydoop_jobs.cache import cached, fingerprint
from pydoop_jobs.engines.hadoop.programs import MissingToolError, run_program
from pydoop_jobs.hadoop_home import Hadoop

_OPTIONS = ("-nowarn", "-proc:none", "-encoding", "UTF-8", "-J-XX:TieredStopAtLevel=1")
_SUPPORT = Path(__file__).with_name("java")


def support_jar(hadoop: Hadoop) -> Path:
    """The classes in java/: as a wheel carries them, or else compiled here."""
    sources = support_sources()
    if (carried := _SUPPORT / carried_jar_name(sources)).exists():
        return carried
    try:
        return build_jar(hadoop, "support", sources)
    except MissingToolError as error:
        raise MissingToolError(
            f"{error} Or install a wheel that carries them compiled: `pip wheel --no-deps .` makes one "
            "in a checkout, on a machine like this one that has a JDK and Maven."
        ) from None


def support_sources() -> list[Path]:
    return sorted(_SUPPORT.glob("*.java"))


def carried_jar_name(sources: Sequence[Path]) -> str:
    """By their content, so that no jar is taken for other sources than its own."""
    return f"support-{fingerprint([], *map(Path.read_bytes, sources))}.jar"


def build_jar(
    hadoop: Hadoop, name: str, sources: Sequence[Path], extra_classpath: Sequence[Path] = ()
) -> Path:
    """Compiled against the user's own Hadoop, once."""

    def build(folder: Path) -> None:
        printed = run_program(str(hadoop.command), [hadoop.command, "classpath"], stderr=subprocess.PIPE)
        compile_jar(sources, [printed.splitlines()[-1], *extra_classpath], folder / f"{name}.jar")

    identity = fingerprint([*sources, *extra_classpath], hadoop.command.resolve())
    return cached(f"{name}-jar-{identity}", build) / f"{name}.jar"


def compile_jar(sources: Sequence[Path], classpath: Sequence[str | Path], target: Path) -> None:
    import zipfile

    with tempfile.TemporaryDirectory() as classes:
        compile_java(sources, classpath, Path(classes))
        with zipfile.ZipFile(target, "w") as jar:
            for file in sorted(Path(classes).rglob("*.class")):
                jar.writestr(zipfile.ZipInfo(str(file.relative_to(classes))), file.read_bytes())


def compile_java(
    sources: Sequence[Path],
    classpath: Sequence[str | Path],
    classes: Path,
    java_home: str | None = None,
    target: Sequence[str] | None = None,
) -> None:
    """By default for Java 8, which many clusters still run, whatever the client has."""
    javac = find_javac(java_home)
    places = ["-cp", os.pathsep.join(map(str, classpath)), "-d", str(classes)]
    run_program(
        javac, [javac, *_OPTIONS, *(_for_java_8(javac) if target is None else target), *places, *sources]
    )


def _for_java_8(javac: str) -> Sequence[str]:
    """Only `--release`, which came with Java 9, also keeps a later library's methods out."""
    library = Path(javac).resolve().parents[1] / "lib"
    has_release = all((library / name).exists() for name in ("modules", "ct.sym"))
    return ("--release", "8") if has_release else ("-source", "8", "-target", "8")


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


def find_javac(home: str | None = None) -> str:
    home = home or os.environ.get("JAVA_HOME")
    folders = [*([f"{home}/bin", f"{home}/../bin"] if home else []), *os.get_exec_path()]
    if javac := shutil.which("javac", path=os.pathsep.join(folders)):
        return javac
    raise MissingToolError(
        "a few Java classes must be compiled, and no javac is in $JAVA_HOME or on the PATH. "
        "Install a JDK on this machine (Debian: default-jdk-headless); the workers need none."
    )
