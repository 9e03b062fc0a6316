"""What a sandbox is made from: a JDK, and Hadoop's jars as Maven resolves them."""

import os
import pwd
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from pydoop_jobs.cache import cached
from pydoop_jobs.engines.hadoop.javac import find_java
from pydoop_jobs.engines.hadoop.maven import fetch_jars
from pydoop_jobs.engines.hadoop.programs import MissingToolError, run_program

DEFAULT_VERSION = "3.4.2"
FILES = Path(__file__).with_name("files")
SYSTEM_PATH = "/usr/bin:/bin"


@dataclass(frozen=True)
class Jdk:
    home: str
    release: int

    @property
    def opens(self) -> str:
        """The option that lets YARN's web applications start. Java 8 neither needs nor accepts it."""
        return "--add-opens=java.base/java.lang=ALL-UNNAMED" if self.release > 8 else ""


def user_name() -> str:
    return pwd.getpwuid(os.getuid()).pw_name


def find_jdk(hadoop_version: str) -> Jdk:
    home = os.environ.get("JAVA_HOME")
    report = run_program("starting Java", [find_java("the sandbox"), "-XshowSettings:properties", "-version"])
    properties = dict(re.findall(r"^ +(\S+) = (.*)$", report, re.MULTILINE))
    found = Jdk(
        home=os.path.abspath(home or properties["java.home"].removesuffix("/jre")),
        release=int(properties["java.specification.version"].removeprefix("1.")),
    )
    _check_suits(found, hadoop_version)
    return found


def _check_suits(java: Jdk, hadoop_version: str) -> None:
    hadoop = tuple(map(int, hadoop_version.split(".")))
    if not Path(java.home, "bin/javac").exists():
        need = "a whole JDK, with javac"
    elif hadoop >= (3, 5) and java.release < 17:
        need = "Java 17 or later"
    elif hadoop < (3, 3) and java.release != 8:
        need = "Java 8"
    elif hadoop < (3, 4, 3) and java.release > 22:  # it calls Subject.getSubject, which later ones refuse
        need = "Java 22 or earlier"
    else:
        return
    raise MissingToolError(
        f"a sandbox of Hadoop {hadoop_version} needs {need}, which Java {java.release} in {java.home} "
        "is not. Name another JDK's folder in $JAVA_HOME."
    )


def hadoop_jars(version: str) -> list[Path]:
    """Copies in our own cache, so Maven and its repository are needed only once."""
    pom = (FILES / "pom.xml").read_bytes()

    def fetch(folder: Path) -> None:
        print(f"sandbox: fetching Hadoop {version} with Maven (once; about 100 MB)", file=sys.stderr)
        fetch_jars(f"Hadoop {version}", folder, {"hadoop.version": version}, pom)

    return _with_one_logger(sorted(cached(f"hadoop-{version}-{crc32(pom):08x}", fetch).glob("*.jar")))


def _with_one_logger(jars: list[Path]) -> list[Path]:
    """Hadoop 3.1 has only log4j. Other releases bring it in beside reload4j, which replaces it."""
    if not any(jar.name.startswith("reload4j-") for jar in jars):
        return jars
    return [jar for jar in jars if not re.match(r"(log4j|slf4j-log4j12)-1\.", jar.name)]
