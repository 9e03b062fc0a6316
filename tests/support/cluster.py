"""A client of a sandbox, and faults to inject into its tasks."""

import json
import os
import shutil
import signal
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager
from functools import cached_property
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import hdfs_native
import psutil

from support.commands import local_env, pydoop_jobs, start, wait_for


class Cluster:
    """A shell that is a client of a sandbox, with a folder of its own on HDFS."""

    def __init__(self, sandbox, tmp_path):
        self.sandbox, self.tmp_path = sandbox, tmp_path
        self.env = local_env() | sandbox.environment()
        self.folder = f"/tmp/test-{uuid.uuid4().hex[:8]}"

    def run(self, *arguments, **more_env):
        return pydoop_jobs(*arguments, env=self.env | more_env, timeout=900)

    def start(self, *arguments):
        # A shell's background job, as the tests may be, inherits an ignored SIGINT.
        return start(
            *arguments, env=self.env, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )

    def tool(self, *command):
        """Each call starts a JVM, which takes a second or two. `hdfs` and `yarn` below do not."""
        env = self.env | {"HADOOP_CLIENT_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
        done = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    @cached_property
    def hdfs(self):
        """It has no Kerberos ticket and no key to an encryption zone."""
        return hdfs_native.Client(self.sandbox.addresses()["hdfs"], config_dir=str(self.tmp_path))

    def yarn(self, path):
        """A page of the ResourceManager's REST API."""
        with closing(HTTPConnection(urlsplit(self.sandbox.addresses()["yarn"]).netloc)) as connection:
            connection.request("GET", f"/ws/v1/cluster/{path}")
            return json.load(connection.getresponse())

    def write(self, files):
        """Bytes by their names in this client's folder."""
        self.hdfs.mkdirs(self.folder, 0o755, create_parent=True)  # or it would be as open as /tmp
        for name, content in files.items():
            with self.hdfs.create(f"{self.folder}/{name}", hdfs_native.WriteOptions(overwrite=True)) as file:
                file.write(content)

    def put(self, content, name="in.log"):
        """Bytes, which are also kept under that name in the test's own folder, or a local file or folder."""
        if isinstance(content, bytes):
            (self.tmp_path / name).write_bytes(content)
            content = self.tmp_path / name
        for path in filter(Path.is_file, [content, *content.rglob("*")]):
            self.write({name / path.relative_to(content): path.read_bytes()})
        return f"{self.folder}/{name}"

    def names(self, folder):
        return sorted(status.path.rpartition("/")[2] for status in self.hdfs.list_status(folder))

    def read(self, path):
        with self.hdfs.read(path) as file:
            return file.read()

    def joined(self, folder, prefix):
        return b"".join(
            self.read(f"{folder}/{name}") for name in self.names(folder) if name.startswith(prefix)
        )

    def rows(self, folder):
        """The lines of a finished job's output folder."""
        assert "_SUCCESS" in self.names(folder)
        return self.joined(folder, "part-").decode().split("\n")[:-1]

    def application(self, name):
        return self.yarn(f"apps/{name}")["app"]

    def own_site_files(self):
        """Gives this client a copy to change."""
        self.env["HADOOP_CONF_DIR"] = shutil.copytree(
            self.env["HADOOP_CONF_DIR"], str(self.tmp_path / "conf")
        )
        return Path(self.env["HADOOP_CONF_DIR"])

    @contextmanager
    def without(self, name, ending=signal.SIGKILL):
        """Ends one of the sandbox's daemons, and afterwards starts it as it was."""
        daemon = psutil.Process(self.sandbox.pids()[name])
        command, env, folder = daemon.cmdline(), daemon.environ(), daemon.cwd()
        daemon.send_signal(ending)
        wait_for(lambda: name not in self.sandbox.pids())
        try:
            yield
        finally:
            with (self.sandbox.folder / f"logs/{name}.log").open("ab") as log:
                subprocess.Popen(command, env=env, cwd=folder, stdout=log, stderr=log, start_new_session=True)

    @contextmanager
    def held_run(self, *arguments):
        """Gives a run whose first task is about to start Python, and lets that go on afterwards."""
        python = self.tmp_path / "held-python"
        python.write_text(_HELD.format(python=sys.executable))
        python.chmod(0o755)
        process = self.start(*arguments, "--task-python", python)
        try:
            wait_for(python.with_suffix(".waits").exists, process)
            yield process
        finally:
            python.with_suffix(".go").touch()

    def faulty_python(self, target, fault):
        """For --task-python: runs `fault` before each call of a method such as `mapper.LogMapper.map`."""
        module, kind, method = target.split(".")
        path = self.tmp_path / "faulty-python"
        path.write_text(
            _FAULTY.format(python=sys.executable, module=module, kind=kind, method=method, fault=fault)
        )
        path.chmod(0o755)
        return path


def read_until(process, words):
    """Takes its stderr up to the line that holds them."""
    told = b""
    while words.encode() not in told:
        more = os.read(process.stderr.fileno(), 1 << 16)
        assert more, told.decode()
        told += more
    return told.decode()


_HELD = """#!/bin/bash
touch "$0.waits"
until [[ -e $0.go ]]; do sleep 0.05; done
exec {python} "$@"
"""
_FAULTY = """#!{python}
import itertools, os, runpy, signal, sys, time
import psutil
from pydoop_jobs.mapreduce.{module} import {kind}

def once():
    try:
        os.mkdir(__file__ + ".happened")
        return True
    except FileExistsError:
        return False

def jvm():
    return next(parent for parent in psutil.Process().parents() if parent.name() == "java")

def faulty(self, *arguments, original={kind}.{method}, calls=itertools.count(1)):
    call, attempt = next(calls), self.context.job_conf["mapreduce.task.attempt.id"]
    {fault}
    return original(self, *arguments)

{kind}.{method} = faulty
runpy.run_path(sys.argv[-1], run_name="__main__")
"""
