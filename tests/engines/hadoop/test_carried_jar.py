"""A wheel carries the Java classes compiled, so that a client needs only a JRE."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.checkout import copy_checkout
from support.commands import Finished
from support.logs import dirty_log
from support.reference import answer

from pydoop_jobs.engines.hadoop import javac
from pydoop_jobs.sandbox.materials import hadoop_jars

slow = pytest.mark.slow
LOG = dirty_log(3, 300)
HOW_TO_GET_ONE = "`pip wheel --no-deps .` makes one"


def without_javac(env, folder):
    """With a JAVA_HOME and a PATH that have all else."""
    home, programs = folder / "jre", folder / "programs"
    (home / "bin").mkdir(parents=True)
    (home / "bin/java").symlink_to(Path(env["JAVA_HOME"], "bin/java"))
    programs.mkdir()
    for place in map(Path, reversed(os.get_exec_path(env))):
        for program in place.glob("*"):
            (programs / program.name).unlink(missing_ok=True)
            (programs / program.name).symlink_to(program)
    (programs / "javac").unlink(missing_ok=True)
    return env | {"JAVA_HOME": str(home), "PATH": str(programs), "PYDOOP_JOBS_CACHE": str(folder / "cache")}


def build_wheel(checkout, folder, env=None):
    """Gives it, the jars in it, and what the build said."""
    flags = "--verbose", "--no-deps", "--no-build-isolation"  # or each build would compile the kernel again
    command = [sys.executable, "-m", "pip", "wheel", *flags, "--wheel-dir", folder, checkout]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [wheel] = folder.glob("*.whl")
    return wheel, [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".jar")], done.stderr


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return copy_checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="module")
def environment(sandbox, checkout, tmp_path_factory):
    """With a wheel installed. Where a sandbox can start, there are a JDK and Maven."""
    folder = tmp_path_factory.mktemp("installed")
    wheel, jars, said = build_wheel(checkout, folder)
    assert len(jars) == 1, said[-3000:]
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    subprocess.run([folder / "env/bin/pip", "install", "--quiet", wheel], check=True)
    return folder / "env"


def run_installed(environment, *arguments, env):
    command = [environment / "bin/pydoop-jobs", *arguments]
    done = subprocess.run(command, env=env, cwd=environment, capture_output=True, text=True)
    return Finished(done.returncode, done.stdout, done.stderr)


def test_a_client_with_neither_javac_nor_the_classes_is_told_how_to_get_them(cluster, tmp_path):
    message = cluster.run("uv", cluster.put(LOG), **without_javac(cluster.env, tmp_path)).error()
    assert "no javac" in message and HOW_TO_GET_ONE in message


@slow
@pytest.mark.parametrize("version", ["3.4.2", "3.5.0"])
def test_a_wheel_runs_with_no_javac(environment, own_sandbox, client_of, tmp_path, version):
    with own_sandbox(version=version) as sandbox:
        cluster = client_of(sandbox)
        env = without_javac(cluster.env, tmp_path)
        flags = "-o", f"{cluster.folder}/out", "-Dmapreduce.job.ubertask.enable=false"
        assert run_installed(environment, "uv", cluster.put(LOG), *flags, env=env).rows == []
        assert cluster.rows(f"{cluster.folder}/out") == answer("uv", LOG).rows


@slow
def test_the_jar_is_not_used_for_other_sources(environment, cluster, tmp_path):
    [source] = environment.rglob("Listing.java")
    original = source.read_bytes()
    source.write_bytes(original + b"// mended\n")
    try:
        env = without_javac(cluster.env, tmp_path)
        assert HOW_TO_GET_ONE in run_installed(environment, "uv", cluster.put(LOG), env=env).error()
    finally:
        source.write_bytes(original)


def uses_of_hadoop(jar):
    """Each field and method that its classes name, with its type and the kind of call."""
    javap = Path(javac.find_javac()).resolve().with_name("javap")
    classes = [name.removesuffix(".class") for name in zipfile.ZipFile(jar).namelist()]
    listing = subprocess.check_output([javap, "-v", "-p", "-cp", jar, *classes], text=True)
    assert set(re.findall(r"major version: (\d+)", listing)) == {"52"}  # Java 8
    return set(re.findall(r"= (\w+ref) .*// +(.*hadoop.*)", listing))


@slow
@pytest.mark.parametrize("version", ["3.1.4", "3.4.2", "3.5.0"])
def test_every_use_of_hadoop_links_on_later_releases(environment, tmp_path, version):
    """A run reaches only some. A class that became an interface, or a new return type, would show here."""
    [carried] = environment.rglob("support-*.jar")
    sources = sorted(carried.parent.glob("*.java"))
    javac.compile_jar(sources, hadoop_jars(version), tmp_path / "later.jar")
    assert uses_of_hadoop(carried) == uses_of_hadoop(tmp_path / "later.jar") != set()


@slow
@pytest.mark.parametrize("missing", ["javac", "mvn"])
def test_a_wheel_is_built_without_the_tools_and_says_so(environment, checkout, cluster, tmp_path, missing):
    """In a checkout whose last build had them."""
    env = without_javac(cluster.env, tmp_path)
    if missing == "mvn":
        Path(shutil.which("mvn", path=env["PATH"])).unlink()
        env["JAVA_HOME"] = cluster.env["JAVA_HOME"]
    _, jars, said = build_wheel(checkout, tmp_path, env)
    assert jars == [] and re.search(f"this wheel has no compiled Java.* no {missing} ", said)
