"""Hosts on one machine, each with its own name, address, processes, accounts and files. They need root.

A host's first process waits on a pipe from this one. When that closes, for whatever reason, the kernel ends
everything on the host. All mounts and links are inside the namespaces, and go with them.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

TOOLS = ("unshare", "nsenter", "mount", "ip", "hostname")
ACCOUNTS = {"root": 0, "hdfs": 3001, "yarn": 3002, "analyst": 3003}
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"

_SYSTEM = [Path("/", name) for name in ("usr", "etc", "bin", "sbin", "lib", "lib64")]
# A dead peer is given up in seconds. Unlike a short time-out in Hadoop, this spares one that is just busy.
_TCP = {"tcp_retries2": 4, "tcp_syn_retries": 1}


def obstacle():
    """Why there can be no hosts here, if there cannot."""
    if os.geteuid() != 0:
        return "only root can make hosts"
    if missing := [tool for tool in TOOLS if not shutil.which(tool, path=SYSTEM_PATH)]:
        return f"hosts need {', '.join(missing)} (Debian: util-linux mount iproute2 hostname)"
    trial = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "true"]
    refusal = subprocess.run(trial, env={"PATH": SYSTEM_PATH}, capture_output=True, text=True)
    return refusal.stderr if refusal.returncode else None


class Network:
    """A switch that leads nowhere else."""

    def __init__(self, names):
        self.addresses = {name: f"192.0.2.{number}" for number, name in enumerate(names, 1)}
        self._switch = _Namespaces(["--net"], ["ip link add switch up type bridge"])

    def plug(self, name, namespaces):
        address = self.addresses[name]
        # It must outlast a reboot, as the other hosts remember it.
        card = "02:00:" + ":".join(f"{int(part):02x}" for part in address.split("."))
        self._switch.ip(f"link add {name} type veth peer name eth0 address {card} netns {namespaces.pid}")
        self._switch.ip(f"link set {name} master switch up")
        for command in (f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"):
            namespaces.ip(command)

    def unplug(self, name):
        self._switch.ip(f"link delete {name}")

    def close(self):
        self._switch.close()


class Host:
    """Its disk is `folder`. Of this machine it sees the system's folders, and what it is lent.

    `lent` maps paths on the host to folders here, which it can only read; `shared` ones it can also write.
    `hidden` are files and folders of the system that it does not see.
    """

    def __init__(self, name, folder, network, lent, shared, hidden=()):
        self.name, self._folder, self._network = name, folder, network
        self._lent, self._shared, self._hidden = lent, shared, hidden
        self._namespaces = None
        self.make_folder("/")
        self.make_folder("/tmp", mode=0o1777)
        for user in ACCOUNTS:
            self.make_folder(f"/home/{user}", user, 0o700)

    @property
    def is_up(self):
        return self._namespaces is not None

    def file(self, path):
        """Where a file of the host's own disk is, seen from outside."""
        return self._folder / Path(path).relative_to("/")

    def make_folder(self, path, user="root", mode=0o755):
        if Path(path) != Path("/") and not self.file(path).parent.exists():
            self.make_folder(Path(path).parent)
        make_folder(self.file(path), user, mode)

    def boot(self):
        script = [f"hostname {self.name}", *self._mounts()]
        script += [f"echo {value} >/proc/sys/net/ipv4/{key}" for key, value in _TCP.items()]
        self._namespaces = _Namespaces(["--net", "--uts", "--mount", "--pid", "--kill-child"], script)
        self._network.plug(self.name, self._namespaces)

    def kill(self):
        """As a power cut: the link goes first, so that no peer is told of a closed connection."""
        if self.is_up:
            try:
                self._network.unplug(self.name)
            finally:
                self._namespaces.close()
                self._namespaces = None

    def start(self, user, *command, env=None, **popen):
        """In the user's home, with nothing of this process's environment."""
        process = f"/proc/{self._namespaces.pid}"
        root, home, number = f"{process}/root{self._folder}", f"/home/{user}", ACCOUNTS[user]
        entry = ["nsenter", f"--target={self._namespaces.pid}", "--net", "--uts", "--mount"]
        entry += [f"--pid={process}/ns/pid_for_children", f"--root={root}", f"--wd={root}{home}"]
        entry += [f"--setuid={number}", f"--setgid={number}"]
        env = {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", "HOME": home, "USER": user} | (env or {})
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | popen
        return subprocess.Popen([*entry, *map(str, command)], env=env, umask=0o022, **options)

    def _mounts(self):
        yield _words("mount", "--bind", self._folder, self._folder)  # df wants a file system at the root
        for path in filter(Path.exists, _SYSTEM):
            if path.is_symlink():  # mounted again, it would show what is hidden below /usr
                yield _words("cp", "--no-dereference", "--force", path, self._folder)
            else:
                yield from self._bind(path, path, "--bind", "--read-only")
        for path in "/dev", "/sys":
            yield from self._bind(path, path, "--rbind")
        yield from self._bind("proc", "/proc", "--types=proc")
        for name, text in self._name_files().items():
            (copy := self.file(f"/.{name}")).write_text(text)
            copy.chmod(0o644)
            yield _words("mount", "--bind", copy, self.file(f"/etc/{name}"))
        for path in self._hidden:
            if any(map(path.is_relative_to, _SYSTEM)):
                cover = ["--types=tmpfs", "nothing"] if path.is_dir() else ["--bind", os.devnull]
                yield _words("mount", *cover, self.file(path))
        for path, source in self._lent.items():
            yield from self._bind(source, path, "--bind", "--read-only")
        for path, source in self._shared.items():
            yield from self._bind(source, path, "--bind")

    def _bind(self, source, path, *options):
        """The folders above it are new, so one that is closed to other users outside is no obstacle."""
        yield _words("mkdir", "--parents", self.file(path))
        yield _words("mount", *options, source, self.file(path))

    def _name_files(self):
        addresses = {"localhost": "127.0.0.1", **self._network.addresses}
        return {
            "hosts": "".join(f"{address} {name}\n" for name, address in addresses.items()),
            "passwd": "".join(f"{user}:x:{n}:{n}::/home/{user}:/bin/bash\n" for user, n in ACCOUNTS.items()),
            "group": "".join(f"{user}:x:{n}:\n" for user, n in ACCOUNTS.items()),
            "nsswitch.conf": "".join(f"{kind}: files\n" for kind in ("hosts", "passwd", "group")),
        }


def make_folder(path, user="root", mode=0o755):
    path.mkdir(parents=True, exist_ok=True)
    os.chown(path, ACCOUNTS[user], ACCOUNTS[user])
    path.chmod(mode)


class _Namespaces:
    def __init__(self, kinds, script):
        lines = "\n".join([*script, "echo ready", "read"])
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self._holder = subprocess.Popen(
            ["unshare", *kinds, "bash", "-ec", lines], env={"PATH": SYSTEM_PATH}, umask=0o022, **pipes
        )
        self.pid = self._holder.pid
        if (said := self._holder.stdout.readline()) != b"ready\n":
            raise RuntimeError((said + self._holder.communicate()[0]).decode())

    def ip(self, command):
        entry = ["nsenter", f"--target={self.pid}", "--net"]
        subprocess.run([*entry, "ip", *command.split()], env={"PATH": SYSTEM_PATH}, check=True)

    def close(self):
        self._holder.communicate()


def _words(*command):
    return shlex.join(map(str, command))
