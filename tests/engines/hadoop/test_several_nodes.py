"""Jobs of an ordinary user, on a cluster of several hosts that may die, equal the local engine's."""

import json
import os
import shutil
import sys

import pytest
from support import hosts
from support.commands import ROOT, finish, part_rows, pydoop_jobs
from support.logs import dirty_log
from support.rig import USER, Rig
from support.rig_client import RigClient
from support.rig_settings import WORKERS

from pydoop_jobs.sandbox import DEFAULT_VERSION, MissingToolError

pytestmark = pytest.mark.hadoop
slow = pytest.mark.slow
each_job = pytest.mark.parametrize("job", ["uv", "report", "etl"])
LOG = dirty_log(11, 20000)
MAPS = 6
IN_CONTAINERS = (f"-Dmapreduce.job.maps={MAPS}", "-Dmapreduce.job.reduces=2")
ATTEMPTS = "org.apache.hadoop.mapreduce.JobCounter"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    if obstacle := hosts.obstacle():
        give_up(obstacle)
    if not shutil.which("curl", path=hosts.SYSTEM_PATH):
        give_up("the rig needs curl")
    try:
        rig = Rig(
            tmp_path_factory.mktemp("rig"), os.environ.get("PYDOOP_JOBS_TEST_HADOOP") or DEFAULT_VERSION
        )
    except MissingToolError as error:
        give_up(str(error))
    with rig:
        rig.start()
        yield rig


@pytest.fixture
def client(rig):
    rig.heal()
    return RigClient(rig)


def arguments(client, job, log=None):
    return job, log or client.put(LOG), "-o", f"{client.folder}/out", *IN_CONTAINERS


def tables(folder, job):
    """An extract's rows are in no promised order."""
    order = sorted if job == "etl" else list
    holders = {part.parent for part in folder.rglob("part-*")}
    return {str(path.relative_to(folder)): order(part_rows(path)) for path in holders}


def assert_as_locally(client, job, finished, tmp_path):
    """Returns the summary of the run on the rig."""
    assert finished.rows == []
    (tmp_path / "in.log").write_bytes(LOG)
    local = pydoop_jobs(job, tmp_path / "in.log", "-o", tmp_path / "local", "--summary", tmp_path / "summary")
    assert local.rows == []
    expected, told = tables(tmp_path / "local", job), client.summary()
    assert any(expected.values())
    assert tables(client.get(f"{client.folder}/out", tmp_path / "rig"), job) == expected
    assert told["lines"] == json.loads((tmp_path / "summary").read_text())["lines"]
    [application] = map(client.application, told["application_ids"])
    assert application["user"] == USER
    return told


def test_most_maps_run_beside_their_blocks_on_workers_with_no_python(rig, client, tmp_path):
    def can(host, *command):
        return finish(rig.hosts[host].start(USER, *command)).status == 0

    for command in ([sys.executable, "-V"], ["test", "-e", ROOT / "pydoop_jobs/__init__.py"]):
        assert can("edge", *command) and not any(can(worker, *command) for worker in WORKERS)
    assert not any(can(worker, "python3", "-V") for worker in WORKERS)
    finished = client.run(*arguments(client, "uv", client.put(LOG, replicas=1)))
    attempts = assert_as_locally(client, "uv", finished, tmp_path)["hadoop_counters"][ATTEMPTS]
    assert attempts["TOTAL_LAUNCHED_MAPS"] >= MAPS
    assert attempts["DATA_LOCAL_MAPS"] > attempts["TOTAL_LAUNCHED_MAPS"] / 2


@slow
@each_job
def test_with_no_fault(client, job, tmp_path):
    assert_as_locally(client, job, client.run(*arguments(client, job)), tmp_path)


@slow
@each_job
def test_a_worker_dies_during_the_maps(rig, client, job, tmp_path):
    with client.held_run(*arguments(client, job)) as run:
        rig.kill_host(min(run.workers() - {run.master_host}))
    told = assert_as_locally(client, job, finish(run.process, 600), tmp_path)
    assert told["hadoop_counters"][ATTEMPTS]["TOTAL_LAUNCHED_MAPS"] > MAPS


@slow
@each_job
def test_the_active_namenode_and_resourcemanager_die(rig, client, job, tmp_path):
    with client.held_run(*arguments(client, job)) as run:
        rig.fail_over()
        assert run.process.poll() is None, finish(run.process)
    assert_as_locally(client, job, finish(run.process, 600), tmp_path)


@slow
def test_the_application_masters_host_dies(rig, client, tmp_path):
    with client.held_run(*arguments(client, "uv")) as run:
        rig.kill_host(run.master_host)
    told = assert_as_locally(client, "uv", finish(run.process, 600), tmp_path)
    masters = rig.yarn(f"ws/v1/cluster/apps/{told['application_ids'][0]}/appattempts")["appAttempts"]
    assert len(masters["appAttempt"]) == 2
    assert told["hadoop_counters"]["Lines"]["read"] == told["lines"]["read"]


def assert_blames_datanodes(finished):
    message = finished.error(1)
    assert "datanode" in message.lower(), message
    assert "ResourceManager" not in message, message


@slow
@pytest.mark.parametrize("block", [0, 1], ids=["client reads it", "task reads it"])
def test_the_only_replica_of_a_block_is_on_a_dead_datanode(rig, client, block):
    log = client.put(LOG, WORKERS[:2], replicas=1)
    rig.kill_daemon(WORKERS[block], "datanode")
    finished = client.run("uv", log, "-Dmapreduce.job.maps=2", "-Dmapreduce.map.maxattempts=1")
    assert_blames_datanodes(finished)
    assert log in finished.error(1)
    assert ("Submitted" in finished.stderr) == (block > 0)


@slow
def test_all_datanodes_are_dead(rig, client):
    log = client.put(LOG)
    assert client.run("uv", log).rows  # with the archive in place, the first write is the submission's
    for worker in WORKERS:
        rig.kill_daemon(worker, "datanode")
    assert_blames_datanodes(client.run("uv", log))
    assert_blames_datanodes(client.run("uv", log, "--layout", "track"))  # the client now reads nothing


@slow
def test_an_erasure_coded_input(rig, client, tmp_path):
    policy, admin = "XOR-2-1-1024k", "org.apache.hadoop.hdfs.tools.ECAdmin"
    rig.hadoop("hdfs", admin, "-enablePolicy", "-policy", policy)
    rig.hadoop(USER, admin, "-setPolicy", "-policy", policy, "-path", client.folder)
    log = client.put(LOG, WORKERS[:1])
    status = json.loads(rig.webhdfs("GET", log, "op=GETFILESTATUS"))["FileStatus"]
    assert status["ecPolicy"] == policy and status["length"] > 2 * 2**20  # more than one stripe
    assert_as_locally(client, "uv", client.run(*arguments(client, "uv", log)), tmp_path)
    refused = client.run("uv", "--sample", "--engine", "local", "-o", f"hdfs://{client.folder}/local")
    assert "XOR erasure coding; --engine hadoop can" in refused.error()
    left = json.loads(rig.webhdfs("GET", client.folder, "op=LISTSTATUS"))["FileStatuses"]["FileStatus"]
    assert [entry["pathSuffix"] for entry in left] == ["in.log", "out"]
