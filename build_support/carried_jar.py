"""Compiles the Hadoop engine's Java classes into a wheel, for clients that have no javac."""

import sys
import tempfile
from pathlib import Path

from pydoop_jobs.engines.hadoop import javac
from pydoop_jobs.engines.hadoop.maven import fetch_jars
from pydoop_jobs.errors import JobError

OLDEST_HADOOP = "2.10.2"  # what links against this one links against the later ones


def add_to(folder: Path) -> None:
    """Where that cannot be done, the wheel is still of use."""
    sources = javac.support_sources()
    try:
        javac.find_javac()  # before anything is fetched
        with tempfile.TemporaryDirectory() as jars:
            pom = Path(__file__).with_name("pom.xml").read_bytes()
            fetch_jars(f"Hadoop {OLDEST_HADOOP}", Path(jars), {"hadoop.version": OLDEST_HADOOP}, pom)
            javac.compile_jar(sources, [f"{jars}/*"], folder / javac.carried_jar_name(sources))
    except JobError as error:
        print(
            f"warning: this wheel has no compiled Java, so its first run on Hadoop will need a JDK: {error}",
            file=sys.stderr,
        )
