"""Asks the daemons whether they are ready for work."""

import json
import socket
from collections.abc import Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any

from pydoop_jobs.sandbox.ports import LOOPBACK


def hdfs_problem(ports: Mapping[str, int]) -> str | None:
    state = _bean(ports["hdfs_web"], "Hadoop:service=NameNode,name=FSNamesystemState")
    if not state:
        return "the NameNode does not answer"
    if not state["NumLiveDataNodes"]:
        return "the DataNode has not registered"
    return None if state["FSState"] == "Operational" else "HDFS is in safe mode"


def yarn_problem(ports: Mapping[str, int]) -> str | None:
    metrics = _bean(ports["yarn_web"], "Hadoop:service=ResourceManager,name=ClusterMetrics")
    if not metrics:
        return "the ResourceManager does not answer"
    if metrics["NumUnhealthyNMs"]:
        return "the NodeManager is unhealthy (is the disk full?)"
    return None if metrics["NumActiveNMs"] else "the NodeManager has not registered"


def kdc_problem(ports: Mapping[str, int]) -> str | None:
    with socket.socket() as probe:
        return "the KDC does not answer" if probe.connect_ex((LOOPBACK, ports["kdc"])) else None


def _bean(port: int, name: str) -> Any:
    try:
        with closing(HTTPConnection(LOOPBACK, port, timeout=5)) as connection:
            connection.request("GET", f"/jmx?qry={name}")
            return json.load(connection.getresponse())["beans"][0]
    except (OSError, HTTPException, ValueError, LookupError):
        return None
