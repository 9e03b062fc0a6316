"""Faults injected on the real cluster end in the right answer or in a message that names the cause."""

import json
import re
import signal
import socket
import time
from typing import NamedTuple

import pytest
from support.cluster import read_until
from support.commands import finish, wait_for
from support.logs import dirty_log
from support.reference import answer

slow = pytest.mark.slow
LOG = dirty_log(5, 20000)
IN_CONTAINERS = ("-Dmapreduce.job.maps=2",)
ONE_ATTEMPT = ("-Dmapreduce.map.maxattempts=1", "-Dmapreduce.reduce.maxattempts=1")
MAP = "mapper.LogMapper.map"
LATER_CHUNK = "call > 1"
STAGING = "/tmp/hadoop-yarn/staging/*/.staging"


class Survived(NamedTuple):
    launched: dict | None  # Hadoop's counters of attempts, unless the master was slow to give them
    applications: list
    stderr: str


def assert_right_despite(cluster, target, fault, *flags, job="uv"):
    """Whichever attempts wrote them, each row and each rejected line is there once, and nothing else is."""
    python, summary = cluster.faulty_python(target, fault), cluster.tmp_path / "summary"
    output, rejects = f"{cluster.folder}/out", f"{cluster.folder}/rejects"
    flags += ("--task-python", python, "--summary", summary, "-o", output, "--rejects", rejects)
    finished, expected = cluster.run(job, cluster.put(LOG), *flags), answer(job, LOG)
    assert finished.rows == []
    assert sorted(cluster.rows(output)) == sorted(expected.rows)
    assert cluster.joined(rejects, "rejects-").count(b"\n") == sum(expected.lines["rejected"].values()) > 0
    assert all(re.fullmatch(r"_SUCCESS|part-[mr]-\d+", name) for name in cluster.names(output))
    assert cluster.names(cluster.folder) == ["in.log", "out", "rejects"]
    told = json.loads(summary.read_text())
    assert told["lines"] == expected.lines
    counters = told["hadoop_counters"]  # there are none if a restarted master ends before the client finds it
    assert not counters or counters["Lines"]["read"] == expected.lines["read"]
    launched = counters.get("org.apache.hadoop.mapreduce.JobCounter")
    return Survived(launched, told["application_ids"], finished.stderr)


def happened(cluster):
    """Whether a fault has called `once()`."""
    return (cluster.tmp_path / "faulty-python.happened").exists()


@pytest.mark.parametrize(
    "target",
    [
        "mapper.LogMapper.close",
        pytest.param("reducer.LogCombiner.reduce", marks=slow),
        "reducer.LogReducer.close",
    ],
)
def test_an_error_at_the_end_of_a_task_fails_the_job(cluster, target):
    python = cluster.faulty_python(target, "raise ValueError('out of luck')")
    finished = cluster.run(
        "uv", cluster.put(LOG), "-o", f"{cluster.folder}/out", "--task-python", python, *ONE_ATTEMPT
    )
    assert finished.status == 1 and "ValueError: out of luck" in finished.stderr
    assert (
        target != "mapper.LogMapper.close"
        or f"{cluster.folder}/in.log" in finished.stderr.partition("failed")[2]
    )
    assert cluster.names(cluster.folder) == ["in.log"]


def test_an_error_in_a_users_close_fails_the_job(cluster, tmp_path):
    (tmp_path / "job.py").write_text(
        "from pydoop.mapreduce import api\n"
        "class Mapper(api.Mapper):\n"
        "    def map(self, context): pass\n"
        "    def close(self): raise KeyError('mine')\n"
    )
    message = cluster.run(
        tmp_path / "job.py", cluster.put(LOG), "-o", f"{cluster.folder}/out", *ONE_ATTEMPT
    ).error(1)
    assert "KeyError: 'mine'" in message and 'job.py", line 4' in message
    assert cluster.names(cluster.folder) == ["in.log"]


def test_a_python_that_cannot_start_fails_the_job_with_the_reason(cluster):
    """Left to itself, Pipes would wait for ten minutes an attempt, far past this run's time limit."""
    finished = finish(cluster.start("uv", "--task-python", "/no/such/python"), timeout=180)
    assert re.search(r"/no/such/python: No such file.*could not start", finished.error(1), re.DOTALL)


def test_a_task_that_dies_in_the_master_is_submitted_again_in_containers(cluster):
    """It dies in every attempt of the master, as YARN restarts one that goes down with its task."""
    in_the_master = "jvm().cmdline()[-1].endswith('MRAppMaster')"
    fault = f"if {LATER_CHUNK} and {in_the_master}: once(); os.kill(os.getpid(), 9)"
    launched, [first, second], stderr = assert_right_despite(cluster, MAP, fault)
    assert happened(cluster) and "Trying in containers" in stderr
    assert [cluster.application(name)["finalStatus"] for name in (first, second)] == ["FAILED", "SUCCEEDED"]
    assert not launched or (launched["TOTAL_LAUNCHED_MAPS"] == 1 and "NUM_UBER_SUBMAPS" not in launched)


@slow
def test_a_killed_python(cluster):
    fault = f"{LATER_CHUNK} and once() and os.kill(os.getpid(), 9)"
    assert assert_right_despite(cluster, MAP, fault, *IN_CONTAINERS).launched["NUM_FAILED_MAPS"] == 1


@slow
@pytest.mark.parametrize("target", [MAP, "reducer.LogReducer.close"])
def test_a_killed_task_jvm(cluster, target):
    launched = assert_right_despite(cluster, target, "once() and jvm().kill()", *IN_CONTAINERS).launched
    assert launched["NUM_FAILED_MAPS" if target == MAP else "NUM_FAILED_REDUCES"] == 1


@pytest.mark.parametrize("flags", [(), pytest.param(IN_CONTAINERS, marks=slow)], ids=["uber", "containers"])
def test_a_restarted_application_master(cluster, flags):
    """The maps have committed their files by then. In the master, they run and commit again."""
    mine = "'application_' + '_'.join(attempt.split('_')[1:3])"
    master = (
        f"next(p for p in psutil.process_iter(['cwd', 'cmdline']) if {mine} in (p.info['cwd'] or '')"
        " and ''.join(p.info['cmdline'] or []).endswith('MRAppMaster'))"
    )
    fault = f"once() and {master}.kill()"
    [application] = assert_right_despite(cluster, "reducer.LogReducer.close", fault, *flags).applications
    masters = cluster.yarn(f"apps/{application}/appattempts")["appAttempts"]["appAttempt"]
    assert happened(cluster) and len(masters) == 2


def test_a_speculative_attempt_overtakes_a_stuck_one(cluster):
    """The stuck one has written rows and does not end, so only a second one beside it can end the job."""
    stay = "[(self.context.progress(), time.sleep(0.2)) for _ in range(600)]"
    give_up = "os.rmdir(__file__ + '.happened'); raise TimeoutError"
    fault = f"if {LATER_CHUNK} and attempt.endswith('m_000000_0'): once(); {stay}; {give_up}"
    flags = ["-Dmapreduce.map.speculative=true", "-Dmapreduce.task.progress-report.interval=500"]
    flags += ["-Dyarn.app.mapreduce.am.resource.mb=1024"]  # leaves room for tasks beside another job
    launched = assert_right_despite(cluster, MAP, fault, *IN_CONTAINERS, *flags, job="etl").launched
    assert happened(cluster)  # and it did not give up, which takes that mark back
    assert not launched or (launched["TOTAL_LAUNCHED_MAPS"] == 3 and "NUM_FAILED_MAPS" not in launched)


@slow
def test_a_slow_task_is_not_timed_out(cluster):
    flags = [
        "-Dmapreduce.job.maps=1",
        "-Dmapreduce.task.timeout=9000",
        "-Dmapreduce.task.timeout.check-interval-ms=1000",
    ]
    launched = assert_right_despite(cluster, MAP, "time.sleep(3)", *flags).launched
    assert launched["TOTAL_LAUNCHED_MAPS"] == 1 and launched["MILLIS_MAPS"] > 18000


@slow
def test_a_task_over_its_containers_memory_is_named(cluster):
    python = cluster.faulty_python(MAP, "held = b'x' * (1200 << 20); time.sleep(30); raise ValueError")
    finished = cluster.run(
        "uv", cluster.put(LOG), "--task-python", python, "-Dmapreduce.job.maps=1", *ONE_ATTEMPT
    )
    assert "'PHYSICAL' memory limit" in finished.error(1)


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


def test_wrong_paths_are_refused_before_submission(cluster):
    log, alias = cluster.put(LOG), cluster.sandbox.addresses()["hdfs"].replace("127.0.0.1", "localhost")
    for arguments, cause in [
        ([f"{cluster.folder}/absent"], "does not exist"),
        ([log, "-o", cluster.folder], "already exists"),
        ([log, "-o", alias + cluster.folder, "--overwrite"], "holds the input"),
    ]:
        finished = cluster.run("uv", *arguments)
        assert cause in finished.error() and "Submitted" not in finished.stderr
        assert finished.error().count("\n") == 1


def test_an_unreachable_namenode(cluster, closed_port):
    message = cluster.run("uv", "/logs", f"-Dfs.defaultFS=hdfs://127.0.0.1:{closed_port}").error(1)
    assert f":{closed_port}" in message and "Connection refused" in message and message.count("\n") == 1


def test_an_unreachable_resource_manager(cluster, closed_port):
    message = cluster.run("uv", f"-Dyarn.resourcemanager.address=127.0.0.1:{closed_port}").error(1)
    assert "ResourceManager" in message and f":{closed_port}" in message and message.count("\n") == 1


def test_an_unknown_queue(cluster):
    assert "unknown queue: nowhere" in cluster.run("uv", "--queue", "nowhere").error(1)


def test_safe_mode(cluster):
    cluster.tool("hdfs", "dfsadmin", "-safemode", "enter")
    try:
        assert "safe mode" in cluster.run("uv").error(1)
    finally:
        cluster.tool("hdfs", "dfsadmin", "-safemode", "leave")


@slow
def test_a_client_that_is_stopped_in_safe_mode_does_not_wait_to_clear_up(cluster):
    with cluster.held_run("uv", cluster.put(LOG), "-o", f"{cluster.folder}/out") as process:
        cluster.tool("hdfs", "dfsadmin", "-safemode", "enter")
        try:
            process.terminate()
            finished = finish(process)
        finally:
            cluster.tool("hdfs", "dfsadmin", "-safemode", "leave")
    assert finished.status == 128 + signal.SIGTERM and "Waiting up to" not in finished.stderr
    assert cluster.application(re.search(r"application_\w+", finished.stderr)[0])["state"] == "KILLED"


def test_a_failed_look_for_errors_does_not_end_a_job_and_clearing_up_hides_no_cause(cluster):
    """The client loses the right to list its errors, and then to publish or remove its result."""
    log, own = cluster.put(LOG), f"{cluster.folder}/guest"
    cluster.hdfs.mkdirs(own, 0o777)
    cluster.env["HADOOP_USER_NAME"] = "guest"
    with cluster.held_run(
        "uv", log, "-o", f"{own}/out", f"-Dyarn.app.mapreduce.am.staging-dir={own}"
    ) as process:
        [errors] = cluster.hdfs.glob_status(f"{own}/guest/.staging/*/run-*/errors")
        cluster.hdfs.set_permission(errors.path, 0o000)
        cluster.hdfs.set_permission(own, 0o755)
        time.sleep(2.5)  # it looks once a second
        cluster.hdfs.mkdirs(f"{own}/out")
    finished = finish(process)
    assert "lines read" in finished.stderr and "was created by something else" in finished.error(1)


@slow
def test_a_namenode_that_restarts_under_a_running_job(own_sandbox, client_of):
    with own_sandbox() as sandbox:
        cluster = client_of(sandbox)
        with cluster.held_run("uv", cluster.put(LOG), "-o", f"{cluster.folder}/out") as process:
            with cluster.without("namenode"):
                read_until(process, "Waiting up to 5 minutes for hdfs://")
            wait_for(lambda: not sandbox.problem(), process)
        assert finish(process).rows == []
        assert client_of(sandbox).rows(f"{cluster.folder}/out") == answer("uv", LOG).rows


@slow
def test_a_dead_datanode_is_not_laid_on_the_resource_manager(own_sandbox, client_of):
    with own_sandbox() as sandbox:
        cluster = client_of(sandbox)
        log = cluster.put(b"", "empty.log")
        assert cluster.run("pv", log).status == 0  # so that the first file to be written is the job's own
        with cluster.without("datanode"):
            message, advice = cluster.run("pv", log).error(1), cluster.run("doctor").stdout
        assert "datanode" in message and "ResourceManager" not in message
        assert "hdfs dfsadmin -report" in advice


def test_a_denied_path(cluster):
    log = cluster.put(LOG)
    message = cluster.run("uv", log, "-o", f"{cluster.folder}/out", HADOOP_USER_NAME="guest").error()
    assert "Permission denied" in message and cluster.folder in message
    cluster.hdfs.set_permission(log, 0o600)
    message = cluster.run("uv", log, HADOOP_USER_NAME="guest").error()
    assert "Permission denied" in message and log in message


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, *(pytest.param(s, marks=slow) for s in (signal.SIGINT, signal.SIGKILL))]
)
def test_stopping_the_client_kills_the_job_and_clears_up(cluster, number):
    log, output = cluster.put(LOG), f"{cluster.folder}/out"
    assert cluster.run("pv", f"hdfs://{log}", "--engine", "local", "-o", f"hdfs://{output}").rows == []
    earlier = staged(cluster)
    python = cluster.faulty_python(MAP, "once(); time.sleep(600)")
    process = cluster.start("uv", log, "-o", output, "--overwrite", "--task-python", python)
    wait_for(lambda: happened(cluster), process)
    its_own = staged(cluster) - earlier
    process.send_signal(number)
    finished = finish(process)
    assert finished.status == (-9 if number == signal.SIGKILL else 128 + number)
    application = re.search(r"application(_\d+_\d+)", finished.stderr)
    assert f"job{application[1]}" in its_own and any(name.startswith("run-") for name in its_own)
    wait_for(lambda: cluster.names(cluster.folder) == ["in.log", "out"])
    wait_for(lambda: cluster.application(application[0])["state"] == "KILLED")
    wait_for(lambda: not its_own & staged(cluster))
    assert cluster.rows(output) == answer("pv", LOG).rows


def staged(cluster):
    """The folders of runs and jobs, without the files that are kept from one to the next."""
    found = [*cluster.hdfs.glob_status(f"{STAGING}/job_*"), *cluster.hdfs.glob_status(f"{STAGING}/*/run-*")]
    return {status.path.rpartition("/")[2] for status in found}


@pytest.mark.parametrize(
    "job", [("pv", "--by", "id"), pytest.param(("etl",), marks=slow)], ids=["reducer", "mapper"]
)
def test_the_old_output_survives_a_full_disk(cluster, job):
    log, output = cluster.put(LOG), f"{cluster.folder}/out"
    assert cluster.run("pv", f"hdfs://{log}", "--engine", "local", "-o", f"hdfs://{output}").rows == []
    cluster.tool("hdfs", "dfsadmin", "-setSpaceQuota", len(LOG) + 1000, cluster.folder)
    finished = cluster.run(*job, log, "-o", output, "--overwrite")
    assert f"quota of {cluster.folder} is exceeded" in finished.error(1) and log not in finished.error(1)
    assert finished.stderr.count("Submitted") == 1
    assert cluster.rows(output) == answer("pv", LOG).rows
    assert cluster.names(cluster.folder) == ["in.log", "out"]


def test_overwrite_with_paths_and_settings_as_plain_text(cluster, tmp_path):
    log, output = cluster.put(LOG), f"{cluster.folder}/出 a,b%20'${{user.name}}"
    assert cluster.run("pv", f"hdfs://{log}", "--engine", "local", "-o", f"hdfs://{output}").rows == []
    name = f"<a & 'b'> $(touch {tmp_path}/ran)"
    finished = cluster.run("uv", log, "-o", output, "--overwrite", "-D", f"mapreduce.job.name={name}")
    assert finished.rows == []
    assert cluster.rows(output) == answer("uv", LOG).rows
    assert cluster.names(cluster.folder) == ["in.log", output.rpartition("/")[2]]
    assert cluster.application(re.search(r"application_\w+", finished.stderr)[0])["name"] == name
    assert not (tmp_path / "ran").exists()


@slow
def test_two_first_runs_at_once_then_damaged_caches(cluster, tmp_path):
    cluster.env["PYDOOP_JOBS_CACHE"] = str(tmp_path / "cache")
    staging = f"-Dyarn.app.mapreduce.am.staging-dir={cluster.folder}/staging"
    command, expected = ("province", cluster.put(LOG), staging), answer("province", LOG).rows
    assert [finish(process).rows for process in [cluster.start(*command) for _ in range(2)]] == [expected] * 2
    store = cluster.tool(
        "hadoop", "fs", "-ls", "-C", f"{cluster.folder}/staging/*/.staging/pydoop-jobs"
    ).split()
    assert len(store) == 4  # the launcher, the jar, the archive and the IP table, once each
    assert cluster.tool("hadoop", "fs", "-stat", "%a", f"{cluster.folder}/staging/*/.staging") == "700\n"
    for file in (tmp_path / "cache").glob("*/*.*"):
        file.write_bytes(b"damaged")
    cluster.tool(
        "hadoop", "fs", "-put", "-f", tmp_path / "in.log", next(p for p in store if p.endswith(".tgz"))
    )
    assert cluster.run(*command).rows == expected
