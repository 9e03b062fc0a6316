import os
import shlex
import shutil
import signal
import socket
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.sandbox import Sandbox
from pydoop_jobs.sandbox.materials import find_jdk, user_name
from pydoop_jobs.sandbox.ports import reserved_ports
from pydoop_jobs.sandbox.processes import wait_until

COMMAND = [sys.executable, "-m", "pydoop_jobs", "sandbox"]
DAEMONS = {"namenode", "datanode", "resourcemanager", "nodemanager"}


def command(*arguments, **variables):
    return subprocess.run([*COMMAND, *arguments], env=os.environ | variables, capture_output=True, text=True)


def client(sandbox, *arguments, stdin="", **variables):
    environment = os.environ | sandbox.environment() | variables
    return subprocess.run(arguments, env=environment, input=stdin, capture_output=True, text=True)


def output(sandbox, *arguments, **options):
    result = client(sandbox, *arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def assert_refused(result, *words):
    assert result.returncode == 2
    assert "Traceback" not in result.stderr
    assert all(word in result.stderr.splitlines()[-1] for word in words), result.stderr


def count_lines_in_java(sandbox, path):
    """Run a map, a shuffle and a reduce from Hadoop's own jars."""
    package = "org.apache.hadoop.mapreduce.lib.aggregate"
    descriptor = [
        "-Dmapreduce.aggregate.descriptor.num=1",
        f"-Dmapreduce.aggregate.descriptor.0=UserDefined,{package}.ValueAggregatorBaseDescriptor",
    ]
    job = [f"{package}.ValueAggregatorJob", *descriptor, path, f"{path}.out", "1", "textinputformat"]
    output(sandbox, "hadoop", *job)
    rows = output(sandbox, "hadoop", "fs", "-cat", f"{path}.out/part-*").splitlines()
    return int(dict(row.split("\t") for row in rows)["record_count"])


def processes_working_in(folder):
    return [
        process
        for process in psutil.process_iter(["cwd", "name"])
        if Path(process.info["cwd"] or "/").is_relative_to(folder)
    ]


@pytest.mark.parametrize(
    ("action", "status", "words"),
    [("status", 1, "No sandbox is running"), ("stop", 0, "No sandbox was running"), ("env", 1, "")],
)
def test_commands_when_nothing_runs(tmp_path, action, status, words):
    result = command(action, PYDOOP_JOBS_SANDBOX=str(tmp_path / "none"))
    assert result.returncode == status
    assert result.stdout.partition(" in ")[0] == words
    assert str(tmp_path / "none") in result.stdout + result.stderr
    assert not (tmp_path / "none").exists()


def test_missing_jdk_is_named(tmp_path):
    start = ["start", "--dir", str(tmp_path)]
    assert_refused(command(*start, PATH=str(tmp_path), JAVA_HOME=""), "needs a JDK", "PATH")
    assert_refused(command(*start, JAVA_HOME=str(tmp_path)), "needs a JDK", f"$JAVA_HOME is {tmp_path}")
    assert not any(tmp_path.iterdir())


def test_an_old_hadoop_on_a_new_java_is_refused(sandbox, tmp_path):
    if find_jdk(sandbox.version).release == 8:
        pytest.skip("this JDK suits it")
    assert_refused(
        command("start", "--dir", str(tmp_path), "--hadoop", "2.10.2"), "needs Java 8", "JAVA_HOME"
    )
    assert not any(tmp_path.iterdir())


def test_missing_maven_is_named(sandbox, tmp_path):
    java_home = sandbox.environment()["JAVA_HOME"]
    variables = {"PATH": str(tmp_path), "JAVA_HOME": java_home, "PYDOOP_JOBS_CACHE": str(tmp_path / "cache")}
    result = command("start", "--dir", str(tmp_path / "new"), "--hadoop", sandbox.version, **variables)
    assert_refused(result, "needs Maven")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--hadoop", "../3.4.2"], "not a release"),
        (["--hadoop", "2.9.2"], "not a release"),
        (["-D", "novalue"], "KEY=VALUE"),
        (["-D", "a=\x01"], "cannot hold"),
        (["--dir", "two words"], "Choose a --dir"),
    ],
)
def test_bad_requests_make_nothing(tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    assert_refused(command("start", "--dir", "new", *options), words)
    assert not any(tmp_path.iterdir())


def test_a_folder_in_other_use_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("mine")
    tmp_path.chmod(0o755)
    assert_refused(command("start", "--dir", str(tmp_path)), "holds other files")
    assert os.listdir(tmp_path) == ["notes"]
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755


def test_ports_are_kept_unless_taken():
    with reserved_ports({}) as first:
        assert len(set(first.values())) == len(first)
    with socket.create_server(("127.0.0.1", first["hdfs"])), reserved_ports(first) as second:
        assert [name for name in first if first[name] != second[name]] == ["hdfs"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("unset LD_PRELOAD", "was not preloaded"), ('rm "$LD_PRELOAD"', "cannot be preloaded")],
)
def test_nothing_starts_if_the_guard_does_not_load(sandbox, tmp_path, fault, cause):
    unguarded = Sandbox(tmp_path, sandbox.version, prefix=["bash", "-c", f'{fault}; exec "$@"', "bash"])
    try:
        with pytest.raises(JobError, match=f"cannot be made private: .*{cause}.*--open"):
            unguarded.start()
        assert not list(tmp_path.glob("logs/*"))
    finally:
        unguarded.stop()
        shutil.rmtree(tmp_path)  # it holds the jars


def test_a_folder_of_another_account_is_refused(tmp_path, stranger):
    os.chown(tmp_path, stranger["user"], stranger["group"])
    for action in ("start", "stop"):
        assert_refused(command(action, "--dir", str(tmp_path)), "belongs to another account")
    assert not any(tmp_path.iterdir())


def test_no_state_is_kept_in_the_shared_tmp(sandbox):
    open_files = [each.path for pid in sandbox.pids().values() for each in psutil.Process(pid).open_files()]
    assert not [path for path in open_files if path.startswith("/tmp/hadoop-")]
    assert (sandbox.folder / "tmp/node-attributes").is_dir()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("hadoop key -help", "create <keyname>"),
        ("hdfs crypto -help createZone", "encryption zone"),
        ("hdfs ec -listCodecs", "XOR"),
        ("hdfs storagepolicies -listPolicies", "COLD"),
    ],
)
def test_commands_for_keys_and_folder_policies(sandbox, arguments, words):
    result = client(sandbox, *arguments.split(), HADOOP_OPTS="-XX:TieredStopAtLevel=1")
    assert words in result.stdout + result.stderr


def test_folder_is_private(sandbox):
    assert stat.S_IMODE(sandbox.folder.stat().st_mode) == 0o700


def test_daemons_have_nothing_of_the_caller(sandbox):
    for name in DAEMONS:
        daemon = psutil.Process(sandbox.pids()[name])
        assert daemon.cwd() == str(sandbox.folder)
        assert daemon.environ()["PATH"] == "/usr/bin:/bin"
        assert "HOME" not in daemon.environ()


def test_env_is_usable_from_a_shell(sandbox):
    odd = "/it's a $(folder)"
    env = shlex.join([*COMMAND, "env", "--dir", str(sandbox.folder)])
    script = f'eval "$({env})" && echo "$PATH" && unset HADOOP_CONF_DIR && hadoop fs -ls -C -d /tmp .'
    environment = os.environ | {"PATH": f"{odd}:{os.defpath}"}
    lines = subprocess.check_output(["sh", "-c", script], env=environment, text=True).splitlines()
    assert lines == [f"{sandbox.folder}/hadoop/bin:{odd}:{os.defpath}", "/tmp", "."]


def test_hadoop_command_honours_its_variables(sandbox, tmp_path):
    variables = {"HADOOP_CONF_DIR": str(tmp_path), "HADOOP_CLASSPATH": "/extra.jar"}
    entries = output(sandbox, "hadoop", "classpath", **variables).strip().split(":")
    assert (entries[0], entries[-1]) == (str(tmp_path), "/extra.jar")
    assert f"hadoop-common-{sandbox.version}.jar:" in output(sandbox, "hadoop", "classpath", "--glob")

    variables = {"HADOOP_OPTS": "-Done=1 -XshowSettings:properties", "HADOOP_CLIENT_OPTS": "-Dtwo=*"}
    result = client(sandbox, "hadoop", "version", HADOOP_ROOT_LOGGER="WARN,console", **variables)
    assert result.stdout.startswith(f"Hadoop {sandbox.version}\n")
    properties = {line.strip() for line in result.stderr.splitlines()}
    assert {"one = 1", "two = *", "hadoop.root.logger = WARN,console"} <= properties


def test_starting_again_changes_nothing(sandbox):
    pids = sandbox.pids()
    result = command("start", "--dir", str(sandbox.folder))
    assert result.returncode == 0
    assert "is ready" in result.stdout and "private to your account" in result.stdout
    assert sandbox.pids() == pids
    assert pids.keys() >= DAEMONS


def test_a_running_sandbox_refuses_to_change(sandbox):
    start = ["start", "--dir", str(sandbox.folder)]
    assert_refused(command(*start, "--hadoop", "3.0.0"), f"made for Hadoop {sandbox.version}, not 3.0.0")
    assert_refused(command(*start, "-D", "some.key=1"), "Stop it first")
    assert_refused(command(*start, "--open"), "for your account only", "Stop it first")
    with pytest.raises(UsageError, match=r"made with(out)? Kerberos"):
        Sandbox(sandbox.folder, kerberos=not sandbox.kerberos).start()
    assert sandbox.problem() is None


def test_stop_leaves_another_sandbox_alone(sandbox, tmp_path):
    shutil.copy(sandbox.folder / "sandbox.json", tmp_path)
    Sandbox(tmp_path).stop()
    Sandbox(str(sandbox.folder)[:-1]).stop()
    assert sandbox.problem() is None


@pytest.mark.slow
def test_comes_back_after_kill_9(own_sandbox):
    text = "a <b> & 中"
    with own_sandbox(settings={"some.key": text}) as sandbox:
        addresses = sandbox.addresses()
        for victims in DAEMONS, {"datanode"}:
            path = f"{len(victims)}-killed"
            output(sandbox, "hadoop", "fs", "-put", "-", path, stdin="a\nb\nc\n")
            pids = sandbox.pids()
            for name in victims:
                os.kill(pids[name], signal.SIGKILL)
            Sandbox(sandbox.folder).start()
            assert not set(pids.values()) & set(sandbox.pids().values())
            assert output(sandbox, "hadoop", "fs", "-cat", path) == "a\nb\nc\n"
        assert sandbox.addresses() == addresses
        assert output(sandbox, "hdfs", "getconf", "-confKey", "some.key", LC_ALL="C.UTF-8") == f"{text}\n"
        assert count_lines_in_java(sandbox, "4-killed") == 3


@pytest.mark.slow
def test_stop_ends_orphaned_containers(own_sandbox):
    with own_sandbox(prefix=["nice", "-n", "1"]) as sandbox:
        node_manager = psutil.Process(sandbox.pids()["nodemanager"])
        assert node_manager.nice() == min(psutil.Process().nice() + 1, 19)
        output(sandbox, "hadoop", "fs", "-put", "-", "idle", stdin="#!/bin/sh\nexec sleep 600\n")
        job = [
            "hadoop",
            "org.apache.hadoop.mapred.pipes.Submitter",
            "-Dmapreduce.pipes.isjavarecordreader=true",
        ]
        job += ["-program", "idle", "-input", "idle", "-output", "out"]

        def is_sleeping():
            return any(process.info["name"] == "sleep" for process in processes_working_in(sandbox.folder))

        with subprocess.Popen(job, env=os.environ | sandbox.environment()) as submitter:
            try:
                assert wait_until(is_sleeping, 120)
            finally:
                submitter.kill()
        node_manager.kill()
        assert wait_until(lambda: not sandbox.is_running(), 10)
        status = command("status", "--dir", str(sandbox.folder))
        assert status.returncode == 1
        assert "down: nodemanager" in status.stdout
        assert is_sleeping()
        assert command("stop", "--dir", str(sandbox.folder)).returncode == 0
        assert wait_until(lambda: not processes_working_in(sandbox.folder), 10)


@pytest.mark.slow
def test_a_daemon_that_cannot_start_is_reported(sandbox, tmp_path):
    broken = Sandbox(tmp_path, sandbox.version, settings={"yarn.resourcemanager.scheduler.class": "no.Such"})
    try:
        with pytest.raises(JobError, match=r"the resourcemanager did not start: .*no\.Such"):
            broken.start()
        assert broken.pids() == {}
    finally:
        broken.stop()


@pytest.mark.slow
def test_kerberos_admits_only_ticket_holders(own_sandbox, tmp_path):
    with own_sandbox(kerberos=True) as sandbox:
        output(sandbox, "hadoop", "fs", "-put", "-", f"/user/{user_name()}/lines", stdin="a\nb\n")
        os.kill(sandbox.pids()["kdc"], signal.SIGKILL)
        assert wait_until(lambda: not sandbox.is_running(), 10)
        sandbox.start()
        assert count_lines_in_java(sandbox, "lines") == 2
        assert any("libguard" in each.path for each in psutil.Process(sandbox.pids()["kdc"]).memory_maps())
        refused = client(sandbox, "hadoop", "fs", "-cat", "lines", KRB5CCNAME=f"FILE:{tmp_path}/none")
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "Client cannot authenticate via:[TOKEN, KERBEROS]" in refused.stderr
