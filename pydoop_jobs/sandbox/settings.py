"""The site settings. Whatever bears on a job's speed stays at Hadoop's stock value."""

import os
from collections.abc import Mapping

from pydoop_jobs.sandbox.ports import LOOPBACK
from pydoop_jobs.sandbox.state import SandboxFolder

_ANY_PORT = f"{LOOPBACK}:0"
_MASTER_MB = 2048  # the stock 1536, rounded up to the scheduler's step
_TASK_MB = 1024


def default_settings(folder: SandboxFolder, ports: Mapping[str, int], master_options: str) -> dict[str, str]:
    return _addresses(ports) | node_settings(folder, master_options)


def node_settings(folder: SandboxFolder, master_options: str) -> dict[str, str]:
    """All but the addresses."""
    return _hdfs(folder) | _yarn(folder) | _capacity() | _mapreduce(folder, master_options)


def _addresses(ports: Mapping[str, int]) -> dict[str, str]:
    address = {name: f"{LOOPBACK}:{port}" for name, port in ports.items()}
    return {
        "fs.defaultFS": f"hdfs://{address['hdfs']}",
        "dfs.namenode.http-address": address["hdfs_web"],
        "dfs.datanode.hostname": "localhost",
        "dfs.datanode.address": _ANY_PORT,
        "dfs.datanode.ipc.address": _ANY_PORT,
        "dfs.datanode.http.address": _ANY_PORT,
        "yarn.resourcemanager.hostname": LOOPBACK,
        "yarn.resourcemanager.address": address["yarn"],
        "yarn.resourcemanager.webapp.address": address["yarn_web"],
        "yarn.resourcemanager.admin.address": address["yarn_admin"],
        "yarn.resourcemanager.scheduler.address": address["yarn_scheduler"],
        "yarn.resourcemanager.resource-tracker.address": address["yarn_tracker"],
        "yarn.nodemanager.hostname": LOOPBACK,
        "yarn.nodemanager.address": _ANY_PORT,
        "yarn.nodemanager.localizer.address": _ANY_PORT,
        "yarn.nodemanager.webapp.address": _ANY_PORT,
        "mapreduce.shuffle.port": "0",
    }


def _hdfs(folder: SandboxFolder) -> dict[str, str]:
    return {
        "hadoop.tmp.dir": str(folder.temp),
        "dfs.replication": "1",
        "dfs.namenode.name.dir": folder.names.as_uri(),
        "dfs.namenode.safemode.extension": "0",
        "dfs.datanode.data.dir": folder.blocks.as_uri(),
    }


def _yarn(folder: SandboxFolder) -> dict[str, str]:
    return {
        # The stock folder is in /tmp, where another account may have made it first.
        "yarn.node-attribute.fs-store.root-dir": (folder.temp / "node-attributes").as_uri(),
        "yarn.nodemanager.local-dirs": str(folder.containers),
        "yarn.nodemanager.log-dirs": str(folder.logs / "userlogs"),
        "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        "yarn.nodemanager.vmem-check-enabled": "false",
        # Left true, it hands the physical memory check to cgroups, which are off, so nothing is checked.
        "yarn.nodemanager.resource.memory.enforced": "false",
        # The stock 90% takes the only node out of service on many a laptop.
        "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
    }


def _capacity() -> dict[str, str]:
    cores = len(os.sched_getaffinity(0))
    # Two jobs at once must not fill the node with their masters, or neither would ever run a task.
    memory = max(_MASTER_MB + cores * _TASK_MB, 2 * _MASTER_MB + _TASK_MB)
    return {
        "yarn.nodemanager.resource.cpu-vcores": str(cores),
        "yarn.nodemanager.resource.memory-mb": str(memory),
        "yarn.scheduler.capacity.root.queues": "default",
        "yarn.scheduler.capacity.root.default.capacity": "100",
        # Rounded up to whole gigabytes, this admits two masters or more and always leaves room for a task.
        "yarn.scheduler.capacity.maximum-am-resource-percent": "0.7",
    }


def _mapreduce(folder: SandboxFolder, master_options: str) -> dict[str, str]:
    classpath = f"{folder.conf},{folder.classes},{folder.jars}/*"
    return {
        "mapreduce.framework.name": "yarn",
        "mapreduce.application.classpath": classpath,
        "yarn.application.classpath": classpath,
        "yarn.app.mapreduce.am.admin-command-opts": master_options,
    }
