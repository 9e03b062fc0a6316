"""The local engine on HDFS gives the right answer, or one line that says why not."""

import re
import socket
from contextlib import ExitStack, contextmanager, suppress

import hdfs_native
import pytest
from support.commands import local_env, pydoop_jobs, wait_for
from support.logs import dirty_log, line
from support.reference import answer

import pydoop_jobs as api
from pydoop_jobs.engines.local.engine import LocalEngine
from pydoop_jobs.reading.splits import SPLIT_SIZE

slow = pytest.mark.slow
LOG = dirty_log(5, 200)
BLOCK = 1 << 20
# HDFS shows unflushed bytes 512 at a time, so no line of that length is seen in part.
LINE = line(url="/" + "x" * (510 - len(line(url="")))) + b"\n"
STILL_OPEN = "it is open for writing, and the local engine cannot read its last block; --engine hadoop can"


def run_locally(cluster, *names, flags=(), **env):
    paths = (f"hdfs://{cluster.folder}/{name}" for name in names)
    return cluster.run("pv", *paths, "--engine", "local", *flags, **env)


def one_line(finished, status):
    message = finished.error(status)
    assert message.count("\n") == 1, finished.stderr
    assert not re.search(
        r'Error\(|OperationFailed|InvalidArgument|\\[nt]|os error|"\)|org\.apache', finished.stderr
    )
    return message.strip()


def write_core_site(folder, settings):
    properties = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
    (folder / "core-site.xml").write_text(f"<configuration>{''.join(properties)}</configuration>")
    return str(folder)


@contextmanager
def being_written(cluster, name, flushed, unflushed):
    """The NameNode learns of the first lines only. Of the others, readers see all that fill a packet."""
    path = f"{cluster.folder}/{name}"
    cluster.write({})
    with cluster.hdfs.create(path, hdfs_native.WriteOptions(block_size=BLOCK)) as file:
        if flushed:
            file.write(LINE * flushed)
            file.hsync()
        if unflushed:
            file.write(LINE * unflushed)
            wait_for(lambda: cluster.hdfs.get_content_summary(path).space_consumed > flushed * len(LINE))
        yield path


OPEN_FILES = {
    "flushed": (10, 0),
    "flushed_in_a_later_block": (3000, 500),
    "never_flushed": (0, 500),
    "flushed_only_in_an_earlier_block": (BLOCK // len(LINE), 500),
}


@pytest.mark.parametrize("case", OPEN_FILES)
def test_a_file_that_is_open_for_writing_is_left_to_hadoop_until_it_is_closed(cluster, case):
    cluster.write({"closed.log": LINE})
    with being_written(cluster, "open.log", *OPEN_FILES[case]) as path:
        assert one_line(run_locally(cluster, ""), 2) == f"hdfs://{path}: {STILL_OPEN}"
    assert run_locally(cluster, "").rows == answer("pv", LINE * (1 + sum(OPEN_FILES[case]))).rows


def test_files_of_whole_blocks_or_none_are_not_taken_for_open(cluster):
    lines = BLOCK // len(LINE)
    with being_written(cluster, "whole.log", lines, 0):
        pass
    with being_written(cluster, "just-made.log", 0, 0):
        assert run_locally(cluster, "").rows == answer("pv", LINE * lines).rows


def test_a_file_that_is_opened_for_appending_during_the_run(cluster, in_process, monkeypatch):
    path = cluster.put(LOG)

    def run(*arguments, original=LocalEngine.run):
        with cluster.hdfs.append(path):
            return original(*arguments)

    monkeypatch.setattr(LocalEngine, "run", run)
    with pytest.raises(api.InputError) as raised:
        api.run("pv", f"hdfs://{path}", engine="local")
    assert str(raised.value) == f"hdfs://{path}: {STILL_OPEN}"


@slow
@pytest.mark.parametrize("cases", [list(OPEN_FILES), ["never_flushed"]], ids=["all", "only_unflushed"])
def test_hadoop_reads_all_of_open_files_that_cat_shows(cluster, cases):
    def shown():
        return cluster.tool("hadoop", "fs", "-cat", f"{cluster.folder}/*").count("\n")

    with ExitStack() as files:
        for case in cases:
            files.enter_context(being_written(cluster, case, *OPEN_FILES[case]))
        known_to_the_namenode = sum(OPEN_FILES[case][0] for case in cases)
        wait_for(lambda: shown() > known_to_the_namenode)
        before = shown()
        [row] = cluster.run("pv", cluster.folder, "--by", "id", f"-D{SPLIT_SIZE}=600000").rows
        assert before <= int(row.split("\t")[1]) <= shown()


def test_a_key_provider_that_is_no_kms_does_not_matter_to_plain_files(cluster, tmp_path):
    cluster.write({"in.log": LOG})
    settings = {
        "fs.defaultFS": cluster.sandbox.addresses()["hdfs"],
        "hadoop.security.key.provider.path": f"jceks://file{tmp_path}/keys.jceks",
    }
    flags = ["-o", f"hdfs://{cluster.folder}/out"]
    assert (
        run_locally(cluster, "in.log", flags=flags, HADOOP_CONF_DIR=write_core_site(tmp_path, settings)).rows
        == []
    )
    assert cluster.rows(f"{cluster.folder}/out") == answer("pv", LOG).rows


@slow
def test_an_encryption_zone_is_left_to_hadoop(sandbox, own_sandbox, client_of, tmp_path):
    provider = f"jceks://file{tmp_path}/keys.jceks"
    client_of(sandbox).tool("hadoop", "key", "create", "logs", "-provider", provider)
    with own_sandbox(settings={"hadoop.security.key.provider.path": provider}) as with_a_key:
        cluster = client_of(with_a_key)
        plain, zone = cluster.put(LOG), f"{cluster.folder}/zone"
        cluster.hdfs.mkdirs(zone)
        cluster.tool("hdfs", "crypto", "-createZone", "-keyName", "logs", "-path", zone)
        assert run_locally(cluster, "in.log").rows == answer("pv", LOG).rows
        refusal = "the local engine cannot read or write in this encryption zone; --engine hadoop can"
        for output in (zone, f"{zone}/out"):
            finished = run_locally(cluster, "in.log", flags=["-o", f"hdfs://{output}", "--overwrite"])
            assert one_line(finished, 2).endswith(refusal)
            assert cluster.names(zone) == [".Trash"] and cluster.names(cluster.folder) == ["in.log", "zone"]
        cluster.tool("hadoop", "fs", "-cp", plain, zone)
        assert one_line(run_locally(cluster, "zone"), 2) == f"hdfs://{zone}/in.log: {refusal}"


@slow
def test_a_secured_cluster_and_no_ticket(own_sandbox, client_of, tmp_path):
    with own_sandbox(kerberos=True) as secured:
        cluster = client_of(secured)
        (tmp_path / "in.log").write_bytes(LOG)
        cluster.tool("hadoop", "fs", "-mkdir", cluster.folder)
        cluster.tool("hadoop", "fs", "-put", tmp_path / "in.log", cluster.folder)
        assert run_locally(cluster, "in.log").rows == answer("pv", LOG).rows
        message = one_line(run_locally(cluster, "in.log", KRB5CCNAME=f"FILE:{tmp_path}/none"), 2)
        assert "cannot sign in to HDFS" in message and "kinit" in message


@slow
def test_an_output_whose_erasure_code_needs_more_datanodes(cluster):
    cluster.write({"in.log": LOG, "coded/_SUCCESS": b""})
    cluster.tool("hdfs", "ec", "-setPolicy", "-policy", "RS-6-3-1024k", "-path", f"{cluster.folder}/coded")
    finished = run_locally(cluster, "in.log", flags=["-o", f"hdfs://{cluster.folder}/coded/out"])
    assert "could only be written to 1 of the 6 required nodes" in one_line(finished, 1)
    assert cluster.names(f"{cluster.folder}/coded") == ["_SUCCESS"]


def test_the_namenodes_refusals_come_in_its_own_words(cluster):
    path = cluster.put(LOG)
    cluster.hdfs.set_permission(path, 0o600)
    message = one_line(run_locally(cluster, "in.log", HADOOP_USER_NAME="guest"), 2)
    assert message.startswith(f'hdfs://{path}: Permission denied: user=guest, access=READ, inode="{path}"')
    finished = run_locally(cluster, "in.log", flags=["-o", f"hdfs://{path}/under/out"])
    assert f"{path} (is not a directory)" in one_line(finished, 1)


def test_a_damaged_block(cluster):
    content = line(url=cluster.folder) + b"\n"
    path = cluster.put(content)
    blocks = (cluster.sandbox.folder / "hdfs").rglob("blk_*[0-9]")
    [block] = [block for block in blocks if holds(block, content)]
    block.write_bytes(content.upper())
    try:
        assert re.match(f"hdfs://{path}: .*damaged", one_line(run_locally(cluster, "in.log"), 1))
    finally:
        cluster.hdfs.delete(path)


def holds(block, content):
    with suppress(FileNotFoundError):  # just deleted
        return block.stat().st_size == len(content) and block.read_bytes() == content


@pytest.mark.parametrize(
    ("path", "core_site", "words"),
    [
        ("hdfs:///logs", "<configuration/>", "names no NameNode"),
        ("hdfs://service/logs", "<configuration/>", "give the port, or use --engine hadoop"),
        ("hdfs://service:x/logs", "<configuration/>", "not an address"),
        ("hdfs:///logs", "<configuration>", "cannot read Hadoop's configuration in"),
    ],
)
def test_an_address_that_leads_nowhere(path, core_site, words, tmp_path):
    (tmp_path / "core-site.xml").write_text(core_site)
    finished = pydoop_jobs("pv", path, "--engine", "local", env=local_env(HADOOP_CONF_DIR=str(tmp_path)))
    assert words in one_line(finished, 2)


@pytest.mark.parametrize(
    ("attempts", "cause"),
    [
        (0, "/logs: the connection to HDFS failed: Connection refused"),
        pytest.param(15, ": no active NameNode answered in 40 seconds", marks=slow),
    ],
)
def test_a_namenode_that_is_down(attempts, cause, tmp_path):
    env = local_env(HADOOP_CONF_DIR=write_core_site(tmp_path, {"dfs.client.failover.max.attempts": attempts}))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        root = f"hdfs://127.0.0.1:{closed.getsockname()[1]}"
        assert one_line(pydoop_jobs("pv", f"{root}/logs", "--engine", "local", env=env), 1) == root + cause
