"""The rig's site settings: a sandbox node's, with two masters and quicker verdicts on dead hosts."""

from pathlib import Path

from pydoop_jobs.sandbox.settings import node_settings
from pydoop_jobs.sandbox.state import SandboxFolder

MASTERS = ("master1", "master2")
WORKERS = ("worker1", "worker2", "worker3")
NAME_SERVICE = "rig"
NODE = SandboxFolder(Path("/srv/rig"))  # as each host sees it
SHARED = Path("/srv/shared")  # as over NFS
EDITS, APPLICATIONS = SHARED / "edits", SHARED / "applications"
STAGING = "/user"
NAMENODE_PORT, NAMENODE_WEB, DATANODE_PORT, DATANODE_WEB = 8020, 9870, 9867, 9864
YARN_ADMIN_PORT, YARN_WEB, NODEMANAGER_WEB = 8033, 8088, 8042


def site_settings(java):
    return node_settings(NODE, java.opens) | _HDFS | _YARN | _QUICK_VERDICTS


def _for_masters(key, port=None):
    return {f"{key}.{master}": f"{master}:{port}" if port else master for master in MASTERS}


_HDFS = {
    "fs.defaultFS": f"hdfs://{NAME_SERVICE}",
    "dfs.nameservices": NAME_SERVICE,
    f"dfs.ha.namenodes.{NAME_SERVICE}": ",".join(MASTERS),
    **_for_masters(f"dfs.namenode.rpc-address.{NAME_SERVICE}", NAMENODE_PORT),
    **_for_masters(f"dfs.namenode.http-address.{NAME_SERVICE}", NAMENODE_WEB),
    f"dfs.client.failover.proxy.provider.{NAME_SERVICE}": (
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
    ),
    "dfs.namenode.shared.edits.dir": EDITS.as_uri(),
    "dfs.namenode.safemode.threshold-pct": "0",  # a standby would wait for blocks that have been deleted
    "dfs.namenode.redundancy.considerLoad": "false",  # so a writer's own DataNode always gets a replica
    "dfs.datanode.http.address": f"0.0.0.0:{DATANODE_WEB}",
    "dfs.replication": "2",
}
_YARN = {
    "yarn.resourcemanager.cluster-id": NAME_SERVICE,
    "yarn.resourcemanager.ha.enabled": "true",
    "yarn.resourcemanager.ha.rm-ids": ",".join(MASTERS),
    "yarn.resourcemanager.ha.automatic-failover.enabled": "false",  # it would need ZooKeeper
    **_for_masters("yarn.resourcemanager.hostname"),
    **_for_masters("yarn.resourcemanager.webapp.address", YARN_WEB),
    "yarn.resourcemanager.recovery.enabled": "true",
    "yarn.resourcemanager.fs.state-store.uri": APPLICATIONS.as_uri(),
    "yarn.nodemanager.address": "0.0.0.0:8041",  # so a rebooted worker is the same node
    "yarn.nodemanager.resource.memory-mb": "2048",  # two containers, so six maps cannot crowd on one worker
    "yarn.nodemanager.resource.cpu-vcores": "4",
    "yarn.app.mapreduce.am.staging-dir": STAGING,
}
_QUICK_VERDICTS = {
    "dfs.heartbeat.interval": "1",
    "dfs.namenode.heartbeat.recheck-interval": "5000",  # dead after two of these and ten heartbeats
    "dfs.client.retry.window.base": "300",
    "dfs.client.socket-timeout": "20000",
    "dfs.client.failover.sleep.max.millis": "2000",
    "ipc.ping.interval": "3000",  # a client that only waits for a reply cannot tell that its peer has gone
    "ipc.client.connect.max.retries": "2",
    "ipc.client.connect.max.retries.on.timeouts": "2",
    "yarn.nm.liveness-monitor.expiry-interval-ms": "20000",
    "yarn.client.nodemanager-connect.max-wait-ms": "5000",
    "yarn.client.nodemanager-connect.retry-interval-ms": "2500",
    "yarn.resourcemanager.connect.retry-interval.ms": "1000",
    "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "2000",
}
