"""A cluster of six hosts: an edge, two masters that can stand in for each other, and three workers.

The daemons run as `hdfs` and `yarn`. Only the edge has the checkout and Python.
"""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil

from pydoop_jobs.engines.hadoop.programs import cause_in
from pydoop_jobs.sandbox import installation
from pydoop_jobs.sandbox.boot import HADOOP_DAEMONS
from pydoop_jobs.sandbox.materials import find_jdk, hadoop_jars
from pydoop_jobs.sandbox.processes import wait_until
from pydoop_jobs.sandbox.state import SandboxFolder
from support import rig_settings as site
from support.commands import ROOT, finish
from support.hosts import SYSTEM_PATH, Host, Network, make_folder
from support.rig_settings import MASTERS, NODE, WORKERS

USER = "analyst"

_OWNERS = {"namenode": "hdfs", "datanode": "hdfs", "resourcemanager": "yarn", "nodemanager": "yarn"}
_DAEMONS = {
    **dict.fromkeys(MASTERS, ("namenode", "resourcemanager")),
    **dict.fromkeys(WORKERS, ("datanode", "nodemanager")),
}
_SWITCHES = {
    "hdfs": "org.apache.hadoop.hdfs.tools.DFSHAAdmin",
    "yarn": "org.apache.hadoop.yarn.client.cli.RMAdminCLI",
}
# Most of the rig's cost is in starting a dozen JVMs.
_QUICK_START = "-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Xverify:none"
_LIMIT_SECONDS = 300


class Rig(ExitStack):
    def __init__(self, folder, version):
        super().__init__()
        self._folder, self._java, self._jars = folder, find_jdk(version), hadoop_jars(version)
        self._daemons = {}
        self.hosts = {}
        self.active = MASTERS[0]
        self.environment = {
            "PATH": f"{NODE.hadoop.parent}:{SYSTEM_PATH}",
            "JAVA_HOME": self._java.home,
            "HADOOP_HOME": str(NODE.home),
            "MALLOC_ARENA_MAX": "4",
        }

    def start(self):
        self._make_hosts(self._install())
        self._boot_hosts()
        self._start_daemons("resourcemanager")
        self._format_hdfs()
        self._start_daemons(*_OWNERS)
        self._activate()
        self._await_workers()
        self._make_hdfs_folders()

    def heal(self):
        """Brings back whatever was killed. A master returns as the standby."""
        self._boot_hosts()
        self._start_daemons(*_OWNERS)
        self._await_workers()

    def kill_host(self, name):
        self.hosts[name].kill()
        for daemon in _DAEMONS[name]:
            if process := self._daemons.pop((name, daemon), None):
                process.wait()

    def kill_daemon(self, host, daemon):
        entry = self._daemons.pop((host, daemon))
        [jvm] = psutil.Process(entry.pid).children()
        jvm.kill()
        entry.wait()

    def fail_over(self):
        """Kills the active NameNode and ResourceManager with their host, and promotes the other two."""
        self.kill_host(self.active)
        [self.active] = set(MASTERS) - {self.active}
        self._activate()

    def shared_file(self, path):
        """Where a file that all hosts share is, seen from outside."""
        return self._folder / "shared" / path.relative_to(site.SHARED)

    def hadoop(self, user, *arguments, host="edge"):
        return finish(self._start_hadoop(host, user, *arguments)).rows

    def http(self, url, *options, body=None):
        """Asked from the edge, as nothing outside can reach the rig."""
        command = ["curl", "--silent", "--show-error", "--fail-with-body", "--location", *options, url]
        curl = self.hosts["edge"].start(USER, *command, stdin=subprocess.PIPE)
        reply, complaint = curl.communicate(body, _LIMIT_SECONDS)
        if curl.returncode:
            raise ConnectionError(f"{url}: {complaint.decode()} {reply.decode()}")
        return reply

    def webhdfs(self, method, path, query, user=USER):
        address = f"{self.active}:{site.NAMENODE_WEB}/webhdfs/v1{path}?user.name={user}&{query}"
        return self.http(address, "--request", method)

    def yarn(self, path):
        """A page of the active ResourceManager."""
        return json.loads(self.http(f"{self.active}:{site.YARN_WEB}/{path}"))

    def live_datanodes(self, master):
        page = f"{master}:{site.NAMENODE_WEB}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
        return sum(bean["NumLiveDataNodes"] for bean in json.loads(self.http(page))["beans"])

    def wait_for(self, what, condition):
        """A daemon that does not answer yet counts as no, and one that has ended as a failure."""

        def holds():
            for (host, daemon), process in self._daemons.items():
                log = self._log(host, daemon)
                assert process.poll() is None, f"{log}: {cause_in(log.read_text(errors='replace'))}"
            try:
                return condition()
            except ConnectionError:
                return False

        assert wait_until(holds, _LIMIT_SECONDS), f"waited in vain for {what}; see {self._folder}/*.log"

    def _install(self):
        files = SandboxFolder(self._folder)
        installation.install_jars(files, self._jars)
        self.callback(shutil.rmtree, files.home)
        installation.install_commands(files, self._java.home, "")
        installation.install_settings(files, site.site_settings(self._java))
        subprocess.run(["chmod", "--recursive", "a+rX", files.home], check=True)
        for path, owner in (site.SHARED, "root"), (site.EDITS, "hdfs"), (site.APPLICATIONS, "yarn"):
            make_folder(self.shared_file(path), owner)
        return files.home

    def _make_hosts(self, hadoop_home):
        network = Network(["edge", *_DAEMONS])
        self.callback(network.close)
        lent = {NODE.home: hadoop_home, Path(self._java.home).resolve(): self._java.home}
        lent[Path(self._java.home)] = self._java.home
        shared = {site.SHARED: self.shared_file(site.SHARED)}
        for name in network.addresses:
            disk = self._folder / name
            if name == "edge":
                host = Host(name, disk, network, lent | {path: path for path in _client_folders()}, shared)
            else:
                host = Host(name, disk, network, lent, shared, [*_client_folders(), *_system_pythons()])
            self.callback(shutil.rmtree, disk)
            self.callback(host.kill)
            host.make_folder(NODE.temp, mode=0o1777)
            for path, owner in (NODE.names.parent, "hdfs"), (NODE.containers, "yarn"), (NODE.logs, "yarn"):
                host.make_folder(path, owner)
            self.hosts[name] = host

    def _boot_hosts(self):
        for host in self.hosts.values():
            if not host.is_up:
                host.boot()

    def _format_hdfs(self):
        self.hadoop("hdfs", HADOOP_DAEMONS["namenode"], "-format", "-force", host=MASTERS[0])
        subprocess.run(["cp", "--archive", *(self.hosts[m].file(NODE.names) for m in MASTERS)], check=True)

    def _start_daemons(self, *kinds):
        for host, daemons in _DAEMONS.items():
            for daemon in daemons:
                if daemon in kinds and (host, daemon) not in self._daemons:
                    with self._log(host, daemon).open("ab") as log:
                        self._daemons[host, daemon] = self._start_hadoop(
                            host, _OWNERS[daemon], HADOOP_DAEMONS[daemon], stdout=log, stderr=log
                        )

    def _start_hadoop(self, host, user, *arguments, **popen):
        env = self.environment | {"HADOOP_OPTS": f"{_QUICK_START} {self._java.opens}"}
        return self.hosts[host].start(user, "hadoop", *arguments, env=env, **popen)

    def _log(self, host, daemon):
        return self._folder / f"{host}-{daemon}.log"

    def _activate(self):
        self.wait_for("the NameNode", lambda: self.live_datanodes(self.active))
        self.wait_for("the ResourceManager", lambda: self._listens(self.active, site.YARN_ADMIN_PORT))
        order = ("-transitionToActive", "--forceactive", self.active)
        for process in [self._start_hadoop("edge", user, tool, *order) for user, tool in _SWITCHES.items()]:
            finished = finish(process)
            assert finished.status == 0, finished.stderr

    def _listens(self, host, port):
        return finish(self.hosts["edge"].start(USER, "bash", "-c", f": </dev/tcp/{host}/{port}")).status == 0

    def _await_workers(self):
        def all_have_registered():
            counts = [self.live_datanodes(master) for master in MASTERS]
            counts.append(self.yarn("ws/v1/cluster/metrics")["clusterMetrics"]["activeNodes"])
            return set(counts) == {len(WORKERS)}

        # The masters may not have noticed that a worker was away, so their counts are not enough.
        for worker in WORKERS:
            for port in site.DATANODE_PORT, site.NODEMANAGER_WEB:
                self.wait_for(f"{worker}:{port}", lambda at=(worker, port): self._listens(*at))
        self.wait_for("the workers", all_have_registered)

    def _make_hdfs_folders(self):
        # With no history server to make it, an application master dies for want of the second.
        for path in "/tmp", f"{site.STAGING}/history/done_intermediate":
            self.webhdfs("PUT", path, "op=MKDIRS", "hdfs")
            self.webhdfs("PUT", path, "op=SETPERMISSION&permission=1777", "hdfs")
        self.webhdfs("PUT", f"/user/{USER}", "op=MKDIRS", "hdfs")
        self.webhdfs("PUT", f"/user/{USER}", f"op=SETOWNER&owner={USER}&group={USER}", "hdfs")


def _client_folders():
    """The packages, not the whole checkout, whose own folder may be closed to other users."""
    pythons = {Path(sys.prefix), Path(sys.base_prefix)} - {Path("/usr"), Path("/usr/local")}
    return sorted({*pythons, *(ROOT / name for name in ("pydoop_jobs", "fastparse", "ipdata"))})


def _system_pythons():
    patterns = ("bin/python*", "lib/python*", "lib/libpython*", "lib/*/libpython*")
    found = (path for top in ("/usr", "/usr/local") for name in patterns for path in Path(top).glob(name))
    return [path for path in found if not path.is_symlink()]
