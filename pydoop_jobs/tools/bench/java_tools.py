"""Builds the Java rivals."""

from functools import partial
from pathlib import Path

from pydoop_jobs.cache import cached, fingerprint
from pydoop_jobs.engines.hadoop.javac import build_jar, compile_java, support_sources
from pydoop_jobs.engines.hadoop.maven import fetch_jars
from pydoop_jobs.hadoop_home import Hadoop

BINDING = "org.lionsoul:ip2region:3.3.7"
_SOURCES = Path(__file__).with_name("java")


def binding_jar() -> Path:
    """ip2region's Java binding."""
    fetch = partial(fetch_jars, BINDING, properties={"artifact": BINDING})
    return next(cached(BINDING.replace(":", "-"), fetch).glob("*.jar"))


def bench_jar(hadoop: Hadoop) -> Path:
    """With our own classes, which its client extends."""
    return build_jar(hadoop, "bench", [*sorted(_SOURCES.glob("*.java")), *support_sources()], [binding_jar()])


def lookup_classpath(java: str) -> str:
    """These classes need no Hadoop, so they are compiled for this machine's Java."""
    sources = [_SOURCES / f"{name}.java" for name in ("Lookups", "Places", "Spellings")]
    binding = binding_jar()
    build = partial(compile_java, sources, [binding], target=())
    return f"{cached('bench-lookup-' + fingerprint([*sources, Path(java)]), build)}:{binding}"
