"""Clusters and installations that differ from the usual one."""

import gzip
import os
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

import duckdb
import pytest
from support.commands import ROOT, Finished, local_env, pydoop_jobs
from support.logs import dirty_log
from support.reference import answer

from pydoop_jobs.cache import cache_dir
from pydoop_jobs.tools.generate import generate

slow = pytest.mark.slow
LOG = dirty_log(9, 2000)
IN_CONTAINERS = ("-Dmapreduce.job.maps=2", "-Dmapreduce.job.reduces=2")
VIRTUAL_MEMORY_CHECK = {
    "yarn.nodemanager.vmem-check-enabled": "true",  # Hadoop's default, not the sandbox's
    "yarn.nodemanager.container-monitor.interval-ms": "100",  # or these short tasks would end unseen
}


def test_workers_need_nothing_installed(own_sandbox, client_of):
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this user cannot make a mount namespace")
    python = Path(sys.executable).resolve()
    homes = [sys.base_prefix] if sys.base_prefix != "/usr" else [Path(os.__file__).parent]
    folders = [sys.prefix, ROOT, cache_dir(), *homes]
    script = f"mount --bind /dev/null {shlex.quote(str(python))}"
    script += "".join(f" && mount -t tmpfs none {shlex.quote(str(folder))}" for folder in folders)
    with own_sandbox(prefix=[*unshare, "bash", "-c", f'{script} && exec "$@"', "hidden"]) as sandbox:
        seen = Path(f"/proc/{sandbox.pids()['nodemanager']}/root")
        assert not any((seen / str(path).lstrip("/")).exists() for path in (ROOT / "run.sh", os.__file__))
        cluster = client_of(sandbox)
        assert (
            cluster.run("province", cluster.put(gzip.compress(LOG), "in.gz")).rows
            == answer("province", LOG).rows
        )


def test_an_environment_that_the_user_packed(cluster, tmp_path):
    python = tmp_path / "env/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/bash\ntouch {tmp_path}/used\nexec {Path(sys.executable).resolve()} "$@"\n')
    python.chmod(0o755)
    with tarfile.open(tmp_path / "env.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "env", ".")
    assert (
        cluster.run("uv", cluster.put(LOG), "--task-archive", tmp_path / "env.tar.gz").rows
        == answer("uv", LOG).rows
    )
    assert (tmp_path / "used").exists()


def assert_parquet_needs_one_attempt(cluster, tmp_path):
    """A task that is over a memory limit may end before YARN looks, if it is short or is tried again."""
    log = tmp_path / "long.log"
    generate(log, size=60_000_000, seed=1)
    expected = sorted(pydoop_jobs("etl", log).rows)
    for name, flags in ("uber", ()), ("containers", IN_CONTAINERS):
        flags += ("-o", f"file://{tmp_path}/{name}", "--format", "parquet", "-Dmapreduce.map.maxattempts=1")
        assert cluster.run("etl", f"file://{log}", *flags, "-Dmapreduce.am.max-attempts=1").rows == []
        rows = duckdb.read_parquet(f"{tmp_path}/{name}/part-*").fetchall()
        assert sorted("\t".join(cell or "-" for cell in row) for row in rows) == expected


@slow
@pytest.mark.parametrize(
    ("java", "options"),
    [
        pytest.param("JAVA8_HOME", {"version": "2.10.2"}, id="2.10.2-java8"),
        pytest.param("JAVA8_HOME", {"version": "3.1.4", "settings": VIRTUAL_MEMORY_CHECK}, id="3.1.4-java8"),
        pytest.param("JAVA8_HOME", {"version": "3.3.6"}, id="3.3.6-java8"),
        pytest.param(None, {"version": "3.5.0"}, id="3.5.0"),
        pytest.param("JAVA25_HOME", {"version": "3.5.0"}, id="3.5.0-java25"),
        pytest.param(None, {"kerberos": True}, id="kerberos"),
    ],
)
def test_other_clusters(own_sandbox, client_of, java, options, monkeypatch, tmp_path):
    if java:
        monkeypatch.setenv("JAVA_HOME", os.environ.get(java) or pytest.skip(f"${java} is not set"))
    with own_sandbox(**options) as sandbox:
        cluster = client_of(sandbox)
        (tmp_path / "in").mkdir()
        (tmp_path / "in/in.log").write_bytes(LOG)
        cluster.tool("hadoop", "fs", "-put", tmp_path / "in", cluster.folder)  # which has the Kerberos ticket
        log, output = f"{cluster.folder}/in.log", f"{cluster.folder}/out"
        for flags in ((), IN_CONTAINERS):
            assert cluster.run("uv", log, "-o", output, "--overwrite", *flags).rows == []
            text = cluster.tool("hadoop", "fs", "-cat", f"{output}/_SUCCESS", f"{output}/part-*")
            assert text.splitlines() == answer("uv", LOG).rows
        assert_parquet_needs_one_attempt(cluster, tmp_path)
        failed = cluster.run("uv", log, "--task-python", "/no/python", "-Dmapreduce.map.maxattempts=1")
        assert "could not start" in failed.error(1)
        if sandbox.kerberos:
            refused = cluster.run("doctor", KRB5CCNAME="/no/ticket")
            assert refused.status == 1 and "kinit" in refused.stdout


@slow
def test_a_cluster_with_log_aggregation_and_its_own_collector(own_sandbox, client_of):
    options = "-Xmx3g -XX:+UseParallelGC"
    names = ("mapreduce.map.java.opts", "mapreduce.reduce.java.opts", "yarn.app.mapreduce.am.command-opts")
    with own_sandbox(
        settings={"yarn.log-aggregation-enable": "true", **dict.fromkeys(names, options)}
    ) as sandbox:
        cluster = client_of(sandbox)
        log = cluster.put(LOG)
        assert cluster.run("uv", log, *IN_CONTAINERS).rows == answer("uv", LOG).rows
        python = cluster.faulty_python("mapper.LogMapper.map", "raise ValueError('out of luck')")
        finished = cluster.run("uv", log, "--task-python", python, "-Dmapreduce.job.maps=1")
        cause = finished.stderr.partition("pydoop-jobs: ")[2]
        assert finished.status == 1 and "ValueError: out of luck" in cause and log in cause


@slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(cluster, tmp_path, source):
    """From the last commit. $PYDOOP_JOBS_TEST_PYTHON may name another Python to install for."""
    environment = tmp_path / "env"
    subprocess.run(
        [os.environ.get("PYDOOP_JOBS_TEST_PYTHON", sys.executable), "-m", "venv", environment], check=True
    )
    pip, target = [environment / "bin/pip", "--quiet"], f"git+file://{ROOT}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, target], check=True)
        [target] = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", target], check=True)

    def installed(*arguments, env):
        command = [environment / "bin/pydoop-jobs", *arguments]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        return Finished(done.returncode, done.stdout, done.stderr).rows

    log, no_java = cluster.put(LOG), local_env(PATH=str(environment / "bin"), JAVA_HOME="")
    assert (
        installed("uv", "in.log", env=no_java)
        == installed("uv", log, env=cluster.env)
        == answer("uv", LOG).rows
    )
    assert installed("report", "in.log", "-o", "report", env=no_java) == []
    for example in (ROOT / "examples/searchers.py", ROOT / "examples/longest_url.py"):
        assert installed(example, "in.log", env=no_java) == installed(example, log, env=cluster.env) != []
