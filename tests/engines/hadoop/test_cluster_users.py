"""Whom a job runs as, and what a site's set-up may keep from it."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support.logs import dirty_log
from support.reference import answer

from pydoop_jobs.engines.hadoop.engine import CLIENT_MERGE
from pydoop_jobs.engines.hadoop.javac import compile_java
from pydoop_jobs.sandbox.materials import user_name

slow = pytest.mark.slow
LOG = dirty_log(17, 3000)
UV = answer("uv", LOG).rows


def test_a_site_that_assigns_the_class_path(cluster, tmp_path):
    (cluster.own_site_files() / "hadoop-env.sh").write_text(
        f"export HADOOP_CLASSPATH=/some/where\nexport HADOOP_CLIENT_OPTS=-Djava.io.tmpdir={tmp_path}/temp\n"
    )
    (tmp_path / "temp").mkdir()
    assert cluster.run("uv", cluster.put(LOG)).rows == UV
    assert list((tmp_path / "temp").iterdir()) == []


@slow
def test_a_client_with_only_delegation_tokens(own_sandbox, client_of, tmp_path):
    with own_sandbox(kerberos=True) as sandbox:
        cluster, tokens = client_of(sandbox), tmp_path / "tokens"
        compile_java(
            [Path(__file__).with_name("Tokens.java")], [cluster.tool("hadoop", "classpath").strip()], tmp_path
        )
        cluster.env["HADOOP_CLASSPATH"] = str(tmp_path)
        cluster.tool("hadoop", "Tokens", user_name(), f"file://{tokens}")
        cluster.env |= {"KRB5CCNAME": "/no/ticket", "HADOOP_TOKEN_FILE_LOCATION": str(tokens)}
        (tmp_path / "in.log").write_bytes(LOG)
        log, output, summary = f"{cluster.folder}.log", f"{cluster.folder}/out", tmp_path / "summary"
        cluster.tool("hadoop", "fs", "-put", tmp_path / "in.log", log)
        flags = [
            "-Dmapreduce.job.maps=2",
            "-Dmapreduce.job.reduces=2",
            f"-D{CLIENT_MERGE}=1",
            "--summary",
            summary,
        ]
        assert cluster.run("uv", log, "-o", output, *flags).rows == []
        assert len(json.loads(summary.read_text())["application_ids"]) == 2
        # The tokens still serve, after both jobs and the publishing.
        assert sorted(cluster.tool("hadoop", "fs", "-cat", f"{output}/part-*").splitlines()) == sorted(UV)
        cluster.env["KRB5CCNAME"] = sandbox.environment()["KRB5CCNAME"]
        del cluster.env["HADOOP_TOKEN_FILE_LOCATION"]
        message = cluster.run("uv", log, "-Dmapreduce.job.credentials.binary=/no/tokens").error(1)
        assert "/no/tokens" in message and "ResourceManager" not in message


@slow
def test_tasks_read_and_write_as_the_user_on_java_25(own_sandbox, client_of, monkeypatch):
    """The daemons' account is HDFS's superuser, so a thread that fell back to it would read anything."""
    monkeypatch.setenv("JAVA_HOME", os.environ.get("JAVA25_HOME") or pytest.skip("$JAVA25_HOME is not set"))
    with own_sandbox(version="3.5.0") as sandbox:
        cluster = client_of(sandbox)
        cluster.write({"logs/large": LOG, "logs/small": LOG[: LOG.index(b"\n") + 1]})
        cluster.hdfs.set_permission(cluster.folder, 0o777)
        cluster.env["HADOOP_USER_NAME"] = "guest"
        logs, output = f"{cluster.folder}/logs", f"{cluster.folder}/out"
        flags = ["-Dmapreduce.job.maps=1", "-Dmapreduce.map.maxattempts=1"]
        assert cluster.run("etl", logs, "-o", output, *flags).rows == []
        assert {status.owner for status in cluster.hdfs.list_status(output)} == {"guest"}
        cluster.hdfs.set_permission(f"{logs}/small", 0o600)
        finished = cluster.run("uv", logs, *flags)
        assert "Submitted" in finished.stderr and "Permission denied: user=guest" in finished.error()


@slow
def test_workers_whose_folders_are_mounted_noexec(own_sandbox, client_of, tmp_path):
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot make a mount namespace")
    (disk := tmp_path / "disk").mkdir()
    prefix = [*unshare, "bash", "-c", 'mount -t tmpfs -o noexec none "$0" && exec "$@"', str(disk)]
    with own_sandbox(prefix=prefix, settings={"yarn.nodemanager.local-dirs": str(disk)}) as sandbox:
        finished = client_of(sandbox).run("doctor", "-Dmapreduce.map.maxattempts=1")
        assert finished.status == 1 and "local-dirs is mounted noexec" in finished.stdout
        assert "C library" not in finished.stdout
