"""Schedulers and site settings that leave a job less than it would like."""

import json
import re
import signal

import pytest
from pyarrow import parquet
from support.cluster import read_until
from support.commands import finish
from support.logs import dirty_log
from support.reference import answer

slow = pytest.mark.slow
LOG = dirty_log(13, 3000)
UV = answer("uv", LOG).rows
IN_CONTAINERS = "-Dmapreduce.job.maps=2"
WAIT = "-Dpydoop.jobs.wait.seconds"
RETRIES = "dfs.client.block.write.locateFollowingBlock.retries"
QUEUE = "yarn.scheduler.capacity.root."


def settings_of_uv(cluster, *flags):
    summary = cluster.tmp_path / "summary"
    assert cluster.run("uv", cluster.put(LOG), "--summary", summary, *flags).rows == UV
    return json.loads(summary.read_text())["settings"]


def scheduler_line(cluster, *flags):
    return next(row for row in cluster.run("doctor", *flags).rows if row.startswith("ok    scheduler"))


def test_small_containers_with_the_virtual_memory_check_on(own_sandbox, client_of, tmp_path):
    settings = {
        "yarn.scheduler.minimum-allocation-mb": "256",
        "yarn.scheduler.maximum-allocation-mb": "768",
        "yarn.nodemanager.vmem-check-enabled": "true",
        "yarn.nodemanager.container-monitor.interval-ms": "100",
        RETRIES: "20",
    }
    with own_sandbox(settings=settings) as sandbox:
        cluster = client_of(sandbox)
        assert int(settings_of_uv(cluster, IN_CONTAINERS)[RETRIES]) >= 20
        flags = ["--format", "parquet", "-o", f"file://{tmp_path}/out", "-Dmapreduce.map.maxattempts=1"]
        assert cluster.run("etl", cluster.put(LOG * 20), *flags).rows == []
        assert parquet.read_table(tmp_path / "out").num_rows == 20 * len(answer("etl", LOG).rows)


@slow
def test_large_containers(own_sandbox, client_of):
    settings = {
        "yarn.scheduler.minimum-allocation-mb": "4096",
        "yarn.nodemanager.resource.memory-mb": "16384",
        "yarn.nodemanager.resource.cpu-vcores": "16",
    }
    with own_sandbox(settings=settings) as sandbox:
        assert scheduler_line(client_of(sandbox)).endswith("room for 3 tasks")


@slow
def test_final_settings(own_sandbox, client_of):
    sorting = "mapreduce.task.io.sort.mb"
    with own_sandbox(settings={sorting: "512"}) as sandbox:
        cluster, site = client_of(sandbox), sandbox.folder / "hadoop/etc/hadoop/mapred-site.xml"
        site.write_text(site.read_text().replace(">512</value>", ">512</value><final>true</final>"))
        for flags in ((), (IN_CONTAINERS,)):
            assert settings_of_uv(cluster, "-Dmapreduce.map.maxattempts=1", *flags)[sorting] == "512"
        finished = cluster.run("uv", f"-D{sorting}=16", "-Dmapreduce.map.memory.mb=768")
        assert f"keeps {sorting}=512" in finished.stderr and "no room for Python" in finished.error()
        assert scheduler_line(cluster).endswith(f"final: {sorting}")


@slow
def test_queues_with_little_room(own_sandbox, client_of):
    settings = {f"{QUEUE}queues": "default,shared,capped", f"{QUEUE}default.capacity": "70"}
    settings |= {f"{QUEUE}shared.capacity": "10", f"{QUEUE}capped.capacity": "20"}
    settings |= {f"{QUEUE}capped.maximum-capacity": "25", "yarn.nodemanager.resource.memory-mb": "6144"}
    with own_sandbox(settings=settings) as sandbox:
        cluster, uber = client_of(sandbox), "mapreduce.job.ubertask.enable"
        assert "no room for a task" in scheduler_line(cluster, "--queue", "capped")
        assert settings_of_uv(cluster, "--queue", "capped", IN_CONTAINERS)[uber] == "true"
        assert scheduler_line(cluster, "--queue", "shared").endswith("room for 1 tasks")
        # As on a client that is not given the scheduler's file, and so cannot see a user's limit.
        (cluster.own_site_files() / "capacity-scheduler.xml").unlink()
        assert settings_of_uv(cluster, "--queue", "shared", IN_CONTAINERS)[uber] == "false"
        flags = ["--queue", "shared", IN_CONTAINERS, "-Dyarn.app.mapreduce.am.resource.mb=2048", f"{WAIT}=20"]
        finished = cluster.run("uv", *flags)
        assert re.search("Waiting: queue .*shared .* no room for a task", finished.stderr)
        assert "gave up after" in finished.error(1)
        assert cluster.application(re.search(r"application_\w+", finished.stderr)[0])["state"] == "KILLED"


@slow
def test_a_queue_of_the_fair_scheduler(own_sandbox, client_of, tmp_path):
    (tmp_path / "fair.xml").write_text(
        "<allocations><queueMaxAMShareDefault>-1</queueMaxAMShareDefault>"
        '<queue name="small"><maxResources>2048 mb,8 vcores</maxResources></queue></allocations>'
    )
    fair = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
    settings = {"yarn.resourcemanager.scheduler.class": fair}
    with own_sandbox(
        settings=settings | {"yarn.scheduler.fair.allocation.file": f"{tmp_path}/fair.xml"}
    ) as sandbox:
        cluster = client_of(sandbox)
        assert scheduler_line(cluster, "--queue", "small").endswith("room for 1 tasks")
        assert cluster.run("uv", cluster.put(LOG), "--queue", "made.by.submitting").rows == UV


@slow
def test_a_cluster_that_has_shrunk_to_no_nodes(own_sandbox, client_of):
    with own_sandbox() as sandbox:
        cluster = client_of(sandbox)
        log = cluster.put(LOG)
        with cluster.without("nodemanager", signal.SIGTERM):
            finished = cluster.run("doctor", f"{WAIT}=1")
            assert finished.status == 1 and "Start a NodeManager" in finished.stdout
            process = cluster.start("uv", log)
            read_until(process, "Waiting: the cluster has no running node")
        assert finish(process).rows == UV
