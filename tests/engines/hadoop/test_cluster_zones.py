"""What is read from an encryption zone, or written to one, is never stored in plain text."""

import json
import subprocess
from contextlib import suppress

import pytest
from support.logs import line

import pydoop_jobs as api
from pydoop_jobs.engines.hadoop.engine import HadoopEngine

pytestmark = pytest.mark.xdist_group("zones")  # so that one worker starts their sandbox
PLAIN = line() + b"\n"
MANY = 80_000_000 // len(PLAIN)


@pytest.fixture(scope="module")
def sandbox_with_a_key(sandbox, own_sandbox, tmp_path_factory):
    provider = f"jceks://file{tmp_path_factory.mktemp('keys')}/keys.jceks"
    command = [sandbox.folder / "hadoop/bin/hadoop", "key"]
    subprocess.run([*command, "create", "logs", "-provider", provider], check=True, capture_output=True)
    with own_sandbox(settings={"hadoop.security.key.provider.path": provider}) as started:
        yield started


@pytest.fixture
def zoned(sandbox_with_a_key, client_of):
    """A client whose folder holds the zone `zone`."""
    cluster = client_of(sandbox_with_a_key)
    cluster.hdfs.mkdirs(f"{cluster.folder}/zone", create_parent=True)
    cluster.tool("hdfs", "crypto", "-createZone", "-keyName", "logs", "-path", f"{cluster.folder}/zone")
    return cluster


def blocks_holding(cluster, text):
    blocks = (cluster.sandbox.folder / "hdfs").rglob("blk_*")
    found = []
    for block in blocks:
        with suppress(FileNotFoundError):  # just deleted
            found += [block] * (text in block.read_bytes())
    return found


def test_the_root_of_a_zone_stays_one(zoned):
    log = zoned.put(PLAIN)
    for word in ("first", "again"):
        flags = ["--by", "id,keyword", "--names", zoned.tmp_path / "names.csv"]
        (zoned.tmp_path / "names.csv").write_text(f"1,secret-{word}\n")
        assert zoned.run("pv", log, "-o", f"{zoned.folder}/zone", "--overwrite", *flags).rows == []
    assert zoned.tool("hadoop", "fs", "-cat", f"{zoned.folder}/zone/part-*") == "secret-again\t-\t1\n"
    assert f"{zoned.folder}/zone " in zoned.tool("hdfs", "crypto", "-listZones")
    assert zoned.names(f"{zoned.folder}/zone") == [".Trash", "_SUCCESS", "part-r-00000"]
    assert not blocks_holding(zoned, b"secret-again\t")
    assert blocks_holding(zoned, PLAIN)  # which shows that plain text would be found


def put_in_zone(zoned):
    (zoned.tmp_path / "secret.log").write_bytes(
        (line(url="/confidential") + b"\n") * 50 + b"confidential too"
    )
    zoned.tool("hadoop", "fs", "-put", zoned.tmp_path / "secret.log", f"{zoned.folder}/zone")
    return f"{zoned.folder}/zone/secret.log"


@pytest.mark.parametrize(
    ("job", "settings", "rows"),
    [
        ("etl", {}, [("/confidential",)] * 50),
        ("uv", {"mapreduce.job.maps": 2, "mapreduce.job.reduces": 2}, [("/confidential", 1)]),
    ],
    ids=["etl", "uv"],
)
def test_input_from_a_zone_is_never_stored_in_plain_text(zoned, job, settings, rows, monkeypatch):
    """The DataNode's own files are searched once the job has ended, before the client clears up."""
    found = []

    def run(*arguments, original=HadoopEngine.run):
        outcome = original(*arguments)
        found.append(blocks_holding(zoned, b"confidential"))
        return outcome

    monkeypatch.setattr(HadoopEngine, "run", run)
    for name, value in zoned.env.items():
        monkeypatch.setenv(name, value)
    result = api.run(job, put_in_zone(zoned), by="url", settings=settings)
    assert result.rows == rows and result.lines.rejected and found == [[]]
    assert (
        zoned.names(f"{zoned.folder}/zone") == [".Trash", "secret.log"]
        and zoned.names(f"{zoned.folder}/zone/.Trash") == []
    )


def test_a_reader_who_cannot_write_in_the_zone_is_refused(zoned):
    log, hdfs = put_in_zone(zoned), zoned.hdfs
    hdfs.delete(f"{zoned.folder}/zone/.Trash")
    staging = f"-Dyarn.app.mapreduce.am.staging-dir=/tmp/{zoned.folder.rpartition('/')[2]}-staging"
    finished = zoned.run("pv", log, staging, HADOOP_USER_NAME="guest")
    assert "encryption zone" in finished.error() and "Submitted" not in finished.stderr


def compiler_level(cluster, log):
    """Of the JVM that reads. Only level 4 uses the processor's AES instructions."""
    summary = cluster.tmp_path / "summary"
    assert cluster.run("pv", log, "--summary", summary).rows == [f"count\t{MANY}"]
    options = json.loads(summary.read_text())["settings"]["yarn.app.mapreduce.am.command-opts"]
    return options.rpartition("TieredStopAtLevel=")[2][0]


@pytest.mark.slow
def test_a_zone_is_read_with_the_optimising_compiler(zoned):
    plain = zoned.put(PLAIN * MANY)
    zoned.tool("hadoop", "fs", "-cp", plain, f"{zoned.folder}/zone")
    assert [compiler_level(zoned, log) for log in (plain, f"{zoned.folder}/zone/in.log")] == ["1", "4"]


@pytest.mark.slow
def test_encrypted_transfer_too_though_only_the_namenode_tells_of_it(own_sandbox, client_of, tmp_path):
    settings = dict.fromkeys(("dfs.encrypt.data.transfer", "dfs.block.access.token.enable"), "true")
    with own_sandbox(
        settings=settings | {"dfs.encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding"}
    ) as sandbox:
        cluster = client_of(sandbox)
        (tmp_path / "in.log").write_bytes(PLAIN * MANY)
        cluster.tool("hadoop", "fs", "-put", tmp_path / "in.log", cluster.folder)
        assert compiler_level(cluster, cluster.folder) == "4"
