"""The hosts that the rig is made of leave nothing behind."""

import os
import subprocess
import sys

import psutil
import pytest
from support import hosts
from support.commands import ROOT, wait_for

_OWNER = """
import sys
from pathlib import Path
from support.hosts import Host, Network

host = Host("alone", Path(sys.argv[1]), Network(["alone"]), {}, {})
host.boot()
host.start("yarn", "bash", "-c", "setsid sleep 1000 >&- 2>&- &").wait()
print("up", flush=True)
sys.stdin.read()
"""


@pytest.mark.slow
def test_a_hosts_orphans_end_when_its_owner_is_killed(tmp_path):
    if obstacle := hosts.obstacle():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(obstacle)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _OWNER, tmp_path], cwd=ROOT / "tests", **pipes) as owner:
        assert owner.stdout.readline() == b"up\n"
        processes = psutil.Process(owner.pid).children(recursive=True)
        assert hosts.ACCOUNTS["yarn"] in [process.uids().real for process in processes]
        owner.kill()
        wait_for(lambda: not any(map(is_alive, processes)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
