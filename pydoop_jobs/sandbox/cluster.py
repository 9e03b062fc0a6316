"""The life of a sandbox: making it, starting it, stopping it."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from pydoop_jobs.cache import cache_dir
from pydoop_jobs.errors import JobError, UsageError
from pydoop_jobs.sandbox import health, installation, processes
from pydoop_jobs.sandbox.boot import HADOOP_DAEMONS, Boot
from pydoop_jobs.sandbox.guard import Guard
from pydoop_jobs.sandbox.kerberos import Realm, find_programs
from pydoop_jobs.sandbox.materials import DEFAULT_VERSION, find_jdk, hadoop_jars
from pydoop_jobs.sandbox.ports import LOOPBACK, reserved_ports
from pydoop_jobs.sandbox.state import SandboxFolder, State

_SETTLE_SECONDS = 5


class Sandbox:
    """A one-node cluster whose whole state is in `folder`.

    `version` and `kerberos` are fixed when the folder is first used; left out, they are taken from it.
    `settings` add to the site files until `stop()`. `prefix` is a command that each Hadoop daemon's
    command line is appended to, such as `["unshare", "--mount", "sh", "-c", '...; exec "$@"', "sh"]`.
    Unless `private` is false, only its owner's account can connect to it.
    """

    def __init__(
        self,
        folder: str | Path | None = None,
        version: str | None = None,
        kerberos: bool | None = None,
        settings: Mapping[str, str] | None = None,
        prefix: Sequence[str] = (),
        private: bool = True,
    ) -> None:
        self.folder = Path(
            folder or os.environ.get("PYDOOP_JOBS_SANDBOX") or cache_dir() / "sandbox"
        ).resolve()
        self._files = SandboxFolder(self.folder)
        self._version = version
        self._kerberos = kerberos
        self._settings = dict(settings or {})
        self._prefix = list(prefix)
        self._private = private
        self._boot: Boot | None = None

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
            self._check_owner()
            with self._files.locked():
                state = self._claim_folder()
                # A daemon that has just been killed takes a moment to go.
                processes.wait_until(lambda: not (self.is_running() and self.problem()), _SETTLE_SECONDS)
                if self.is_running():
                    self._check_running(state)
                else:
                    self._start_afresh(state)
        except OSError as error:
            raise JobError(f"cannot start a sandbox in {self.folder}: {error}") from None

    def stop(self) -> None:
        """End the daemons and any containers. HDFS keeps its files."""
        if not self.folder.is_dir():
            self._end_processes()  # they outlive a deleted folder
            return
        if self.folder.stat().st_uid != os.getuid() and not self.pids():
            raise UsageError(f"{self.folder} belongs to another account. Stop its sandbox as that account.")
        with self._files.locked():
            self._end_processes()
            if state := self._files.read_state():
                state.settings = {}
                self._files.write_state(state)

    def pids(self) -> dict[str, int]:
        """The process id of each running daemon, by its name."""
        return {name: process.pid for name, process in processes.daemons(self._files).items()}

    def is_running(self) -> bool:
        state = self._files.read_state()
        return state is not None and not state.starting and not self._missing_daemons(state)

    def is_private(self) -> bool:
        """Whether no running daemon is open to other accounts. The daemons tell, whoever started them."""
        guard = Guard(self._files)
        for daemon in processes.daemons(self._files).values():
            with suppress(psutil.NoSuchProcess):
                if not guard.covers(daemon.environ()):
                    return False
        return True

    def problem(self) -> str | None:
        """Why the cluster cannot take work now, if it cannot."""
        state = self._files.read_state()
        if state is None:
            return "no sandbox has been started there"
        if missing := self._missing_daemons(state):
            return f"these daemons are down: {', '.join(missing)}"
        if state.starting:
            return "its start has not finished"
        return health.hdfs_problem(state.ports) or health.yarn_problem(state.ports)

    def environment(self) -> dict[str, str]:
        """The variables that a client needs, to be laid over its own."""
        commands = str(self._files.hadoop.parent)
        path = [commands, *(entry for entry in os.get_exec_path() if entry != commands)]
        return {
            "HADOOP_HOME": str(self._files.home),
            "HADOOP_CONF_DIR": str(self._files.conf),
            "JAVA_HOME": self._state().java_home,
            "PATH": os.pathsep.join(path),
            **(Realm(self._files).client_environment if self.kerberos else {}),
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

    def _missing_daemons(self, state: State) -> list[str]:
        needed = [*HADOOP_DAEMONS, "kdc"] if state.kerberos else HADOOP_DAEMONS
        running = self.pids()
        return [name for name in needed if name not in running]

    def _check_request(self) -> None:
        if not re.fullmatch(r"[\w./+@-]+", str(self.folder), re.ASCII):
            raise UsageError(
                f"YARN writes the sandbox's path into scripts and lists unquoted, so {str(self.folder)!r} "
                "will not do. Choose a --dir of ASCII letters, digits and . _ + @ -"
            )
        if self._version is not None and not re.fullmatch(r"(2\.10|3\.\d+)\.\d+", self._version):
            raise UsageError(
                f"{self._version!r} is not a release of Hadoop 2.10 or 3, such as {DEFAULT_VERSION}"
            )
        for key, value in self._settings.items():
            if not key or not (key + value).isprintable():
                raise UsageError(f"Hadoop's site files cannot hold the setting {key!r} = {value!r}")

    def _check_owner(self) -> None:
        if self._private and self.folder.stat().st_uid != os.getuid():
            raise UsageError(
                f"{self.folder} belongs to another account, which could read and change the sandbox. "
                "Choose another --dir."
            )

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

    def _check_running(self, state: State) -> None:
        if self._private != self.is_private():
            access = "open to every account on this machine" if self._private else "for your account only"
            raise UsageError(
                f"the sandbox in {self.folder} is running {access}. Stop it first; HDFS keeps its files."
            )
        if not self._settings.items() <= state.settings.items():
            raise UsageError(f"the sandbox in {self.folder} runs with other settings. Stop it first.")
        if problem := self.problem():
            raise JobError(f"the sandbox is running, but {problem}. Its logs are in {self._files.logs}.")
        if state.kerberos:
            Realm(self._files).get_ticket()

    def _start_afresh(self, state: State) -> None:
        # Whatever may be missing is found first, so that a mistyped version does not claim the folder.
        java = find_jdk(state.version)
        if state.kerberos:
            find_programs()
        jars = [] if self._files.jars.exists() else hadoop_jars(state.version)
        self._end_processes()
        settings = state.settings | self._settings
        with reserved_ports(state.ports) as ports:
            state.starting, state.java_home, state.ports = True, java.home, ports
            self.folder.chmod(0o700)
            self._files.write_state(state)
            if jars:
                installation.install_jars(self._files, jars)
            self._boot = Boot(self._files, state, java, self._prefix, self._private)
            try:
                self._boot.run(settings)
            except BaseException:
                self._end_processes()
                raise
        # Only now: a setting that stops a daemon must not be remembered.
        state.starting, state.settings = False, settings
        self._files.write_state(state)

    def _end_processes(self) -> None:
        processes.end_all(self._files)
        if self._boot:
            self._boot.reap()
