"""The life of a sandbox: making it, starting it, stopping it."""

import os
import pwd
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pydoop_jobs.cache import cache_dir
from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.sandbox import health, installation, processes
from pydoop_jobs.sandbox.ports import LOOPBACK, reserved_ports
from pydoop_jobs.sandbox.settings import site_settings
from pydoop_jobs.sandbox.state import Folder, State
from pydoop_jobs.sandbox.tools import DEFAULT_VERSION, Java, cause_in, find_java, hadoop_jars, run

_DAEMONS = {
    "namenode": "org.apache.hadoop.hdfs.server.namenode.NameNode",
    "datanode": "org.apache.hadoop.hdfs.server.datanode.DataNode",
    "resourcemanager": "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
    "nodemanager": "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
}
_START_SECONDS = 180


class Sandbox:
    """A one-node cluster whose whole state is in `folder`.

    `version` and `kerberos` are fixed when the folder is first used; left out, they are taken from it.
    `settings` add to the site files until `stop()`. `prefix` is a command that each Hadoop daemon's
    command line is appended to, such as `["unshare", "--mount", "sh", "-c", '...; exec "$@"', "sh"]`.
    """

    def __init__(
        self,
        folder: str | Path | None = None,
        version: str | None = None,
        kerberos: bool | None = None,
        settings: Mapping[str, str] | None = None,
        prefix: Sequence[str] = (),
    ) -> None:
        self.folder = Path(
            folder or os.environ.get("PYDOOP_JOBS_SANDBOX") or cache_dir() / "sandbox"
        ).resolve()
        self._files = Folder(self.folder)
        self._version = version
        self._kerberos = kerberos
        self._settings = dict(settings or {})
        self._prefix = list(prefix)
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Sandbox":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def version(self) -> str:
        return self._state().version

    @property
    def kerberos(self) -> bool:
        return self._state().kerberos

    def start(self) -> None:
        """Return once the cluster takes work. If any daemon is missing, all are started afresh."""
        self._check_request()
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._files.locked():
                state = self._claim_folder()
                if not self.is_running():
                    self._start_afresh(state)
                elif not self._settings.items() <= state.settings.items():
                    raise UsageError(f"the sandbox in {self.folder} runs with other settings. Stop it first.")
                elif problem := self.problem():
                    raise JobError(
                        f"the sandbox is running, but {problem}. Its logs are in {self._files.logs}."
                    )
        except OSError as error:
            raise JobError(f"cannot start a sandbox in {self.folder}: {error}") from None

    def stop(self) -> None:
        """End the daemons and any containers. HDFS keeps its files."""
        if not self.folder.is_dir():
            self._end_processes()  # they outlive a deleted folder
            return
        with self._files.locked():
            self._end_processes()
            if state := self._files.read_state():
                state.settings = {}
                self._files.write_state(state)

    def pids(self) -> dict[str, int]:
        """The process id of each running daemon, by its name."""
        return {name: process.pid for name, process in processes.daemons(self._files).items()}

    def missing_daemons(self) -> list[str]:
        running = self.pids()
        return [name for name in _DAEMONS if name not in running]

    def is_running(self) -> bool:
        return self._files.read_state() is not None and not self.missing_daemons()

    def problem(self) -> str | None:
        """Why the cluster cannot take work now, if it cannot."""
        if missing := self.missing_daemons():
            return f"these daemons are down: {', '.join(missing)}"
        ports = self._state().ports
        return health.hdfs_problem(ports) or health.yarn_problem(ports)

    def environment(self) -> dict[str, str]:
        """The variables that a client needs, to be laid over its own."""
        commands = str(self._files.hadoop.parent)
        path = [commands, *(entry for entry in os.get_exec_path() if entry != commands)]
        return {
            "HADOOP_HOME": str(self._files.home),
            "HADOOP_CONF_DIR": str(self._files.conf),
            "JAVA_HOME": self._state().java_home,
            "PATH": os.pathsep.join(path),
        }

    def addresses(self) -> dict[str, str]:
        """The URLs of the file system (`hdfs`) and of the ResourceManager's pages and REST API (`yarn`)."""
        ports = self._state().ports
        return {
            "hdfs": f"hdfs://{LOOPBACK}:{ports['hdfs']}",
            "yarn": f"http://{LOOPBACK}:{ports['yarn_web']}",
        }

    def _state(self) -> State:
        if state := self._files.read_state():
            return state
        raise JobError(f"there is no sandbox in {self.folder}")

    def _check_request(self) -> None:
        if not re.fullmatch(r"[\w./+@-]+", str(self.folder), re.ASCII):
            raise UsageError(
                f"YARN writes the sandbox's path into scripts and lists unquoted, so {str(self.folder)!r} "
                "will not do. Choose a --dir of ASCII letters, digits and . _ + @ -"
            )
        if self._version is not None and not re.fullmatch(r"3\.\d+\.\d+", self._version):
            raise UsageError(f"{self._version!r} is not a release of Hadoop 3, such as {DEFAULT_VERSION}")
        for key, value in self._settings.items():
            if not key or not (key + value).isprintable():
                raise UsageError(f"Hadoop's site files cannot hold the setting {key!r} = {value!r}")

    def _claim_folder(self) -> State:
        state = self._files.read_state()
        if state is None:
            if any(self.folder.iterdir()):
                raise UsageError(f"{self.folder} holds other files. A new sandbox needs an empty folder.")
            return State(self._version or DEFAULT_VERSION, bool(self._kerberos))
        if self._version not in (None, state.version):
            made_for = f"for Hadoop {state.version}, not {self._version}"
        elif self._kerberos not in (None, state.kerberos):
            made_for = "with Kerberos" if state.kerberos else "without Kerberos"
        else:
            return state
        raise UsageError(
            f"the sandbox in {self.folder} was made {made_for}. Choose another --dir, or stop and delete it."
        )

    def _start_afresh(self, state: State) -> None:
        java = find_java()
        # Fetched before anything is recorded, so that a mistyped version does not claim the folder.
        jars = [] if self._files.jars.exists() else hadoop_jars(state.version)
        self._end_processes()
        with reserved_ports(state.ports) as ports:
            state.java_home, state.ports = java.home, ports
            settings = state.settings | self._settings
            self.folder.chmod(0o700)
            self._files.write_state(state)
            if jars:
                installation.install_jars(self._files, jars)
            installation.install_commands(self._files, java)
            installation.install_settings(self._files, site_settings(self._files, ports, java) | settings)
            try:
                self._boot(state, java)
            except BaseException:
                self._end_processes()
                raise
        state.settings = settings  # only now: a setting that stops a daemon must not be remembered
        self._files.write_state(state)

    def _boot(self, state: State, java: Java) -> None:
        files = self._files
        for folder in files.logs, files.temp:
            folder.mkdir(exist_ok=True)
        self._spawn("resourcemanager", java)
        self._spawn("nodemanager", java)
        if not files.names.exists():
            draft = files.names.with_suffix(".new")
            options = [f"-Ddfs.namenode.name.dir={draft.as_uri()}", "-format", "-force"]
            self._hadoop("formatting HDFS", java, _DAEMONS["namenode"], *options)
            draft.rename(files.names)
        self._spawn("namenode", java)
        self._spawn("datanode", java)
        self._await(lambda: health.hdfs_problem(state.ports))
        user = pwd.getpwuid(os.getuid()).pw_name
        self._hadoop("making HDFS folders", java, "fs", "-mkdir", "-p", f"/user/{user}", "/tmp")
        self._hadoop("opening /tmp to all users", java, "fs", "-chmod", "1777", "/tmp")
        self._await(lambda: health.yarn_problem(state.ports))

    def _clean_environment(self, java: Java, light: bool = True) -> dict[str, str]:
        options = ["-Xmx512m", "-XX:+UseSerialGC", f"-Djava.io.tmpdir={self._files.temp}", java.opens]
        if light:
            options.append("-XX:TieredStopAtLevel=1")
        return self.environment() | {
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "MALLOC_ARENA_MAX": "4",  # as Hadoop's scripts set it; containers inherit it
            "HADOOP_OPTS": " ".join(options),
        }

    def _hadoop(self, purpose: str, java: Java, *arguments: str) -> None:
        run(purpose, [self._files.hadoop, *arguments], self._clean_environment(java))

    def _spawn(self, name: str, java: Java) -> None:
        # The daemons that move jobs' bytes keep the optimising compiler; the others start sooner without.
        environment = self._clean_environment(java, light=name in ("namenode", "resourcemanager"))
        command = [*self._prefix, str(self._files.hadoop), _DAEMONS[name]]
        self._children[name] = processes.spawn(self._files, name, command, environment)

    def _await(self, problem: Callable[[], str | None]) -> None:
        def is_ready() -> bool:
            for name, child in self._children.items():
                if child.poll() is not None:
                    log = self._files.log(name)
                    cause = cause_in(log.read_text(errors="replace"))
                    raise JobError(f"the {name} did not start: {cause} (its log is {log})")
            return not problem()

        if not processes.wait_until(is_ready, _START_SECONDS):
            raise JobError(f"after {_START_SECONDS} s, {problem()}. The logs are in {self._files.logs}.")

    def _end_processes(self) -> None:
        processes.end_all(self._files)
        while self._children:
            _, child = self._children.popitem()
            child.kill()  # in case a prefix has hidden its mark
            child.wait()
