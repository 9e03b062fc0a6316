"""Jobs on real HDFS and YARN give the right answers."""

import json
import re

import duckdb
import pytest
from support.commands import ROOT, pydoop_jobs, shared_sample
from support.file_cases import PV, READABLE, REFUSED, rows_of, write
from support.logs import dirty_log, line
from support.reference import RULES, Question, answer

import pydoop_jobs as api
from pydoop_jobs.engines.hadoop import engine
from pydoop_jobs.reading.splits import SPLIT_SIZE, Split
from pydoop_jobs.report.tables import TABLES
from pydoop_jobs.storage.protocol import Piece
from pydoop_jobs.tools.generate import generate

slow = pytest.mark.slow
SAMPLES = {"trackinfo": "trackinfo_20130721_100rows.log", "track_log": "track_log_20150828_2rows.tsv"}
SPREAD = ("-D", "mapreduce.job.maps=3", "-D", "mapreduce.job.reduces=2")
LOG = dirty_log(7, 6000)


def quick_only(values, *quick):
    return [value if value in quick else pytest.param(value, marks=slow) for value in values]


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("job", quick_only([job for job in RULES if job != "visits"], "uv"))
def test_real_samples(cluster, job, sample):
    expected = shared_sample(f"expected/{sample}.{job}.tsv").read_text().splitlines()
    finished = cluster.run(job, cluster.put(shared_sample(SAMPLES[sample])))
    assert sorted(finished.rows, key=str.encode) == expected
    assert finished.stderr.startswith("Engine: Hadoop")
    assert re.search(r"application_\d+_\d+: http", finished.stderr)


@pytest.mark.parametrize("measure", quick_only(["rows", "single", "purchases"], "rows"))
def test_ad_age(cluster, measure):
    known = {"rows": [226, 129, 107, 122], "single": [147, 91, 79, 86], "purchases": [494, 207, 170, 208]}
    finished = cluster.run(
        "ad-age", f"file://{shared_sample('KAG_conversion_data.csv')}", "--measure", measure
    )
    assert finished.rows == [f"{30 + 5 * n}-{34 + 5 * n}\t{count}" for n, count in enumerate(known[measure])]


def test_uv_over_ten_splits_and_three_reducers(cluster, tmp_path):
    generate(tmp_path / "once.log", size=20_000_000, seed=3, broken=1)
    lines = (tmp_path / "once.log").read_bytes().splitlines(keepends=True)
    # Each stretch comes twice, so visitors return after the mapper has emitted them.
    log = b"".join(b"".join(lines[at : at + 2000]) * 2 for at in range(0, len(lines), 2000))
    (tmp_path / "made.log").write_bytes(log)
    expected = answer("uv", log)
    settings = (f"{SPLIT_SIZE}=4100000", "mapreduce.job.reduces=3", f"{engine.TASK_MEMORY}=300000")
    output = f"{cluster.folder}/out"
    flags = ["-o", output, "--summary", tmp_path / "summary", *(f"-D{setting}" for setting in settings)]
    assert cluster.run("uv", cluster.put(tmp_path / "made.log"), *flags).rows == []
    assert cluster.rows(output) == expected.rows == pydoop_jobs("uv", tmp_path / "made.log").rows
    assert cluster.names(output) == ["_SUCCESS", "part-r-00000"]
    assert cluster.names(cluster.folder) == ["in.log", "out"]
    told = json.loads((tmp_path / "summary").read_text())
    counters, launched = (
        told["hadoop_counters"],
        told["hadoop_counters"]["org.apache.hadoop.mapreduce.JobCounter"],
    )
    assert launched["TOTAL_LAUNCHED_MAPS"] >= 10 and launched["TOTAL_LAUNCHED_REDUCES"] >= 3
    assert told["lines"] == expected.lines and expected.lines["rejected"]
    assert counters["Lines"].pop("read") == sum(counters["Lines"].values()) == expected.lines["read"]
    assert counters["Combiner"]["bytes out"] < 0.8 * counters["Combiner"]["bytes in"]


@pytest.mark.parametrize("job", quick_only(RULES, "province"))
def test_every_job_over_several_splits_and_reducers(cluster, job):
    output = f"{cluster.folder}/out"
    assert cluster.run(job, cluster.put(LOG), "-o", output, *SPREAD).rows == []
    assert sorted(cluster.rows(output)) == sorted(answer(job, LOG).rows)


def test_local_files_in_and_out_as_parquet_with_rejects(cluster, tmp_path):
    log = tmp_path / "日志 a,b%20'${user.name}.log"
    log.write_bytes(LOG)
    flags = ["-o", f"file://{tmp_path}/out", "--rejects", f"file://{tmp_path}/bad", "--format", "parquet"]
    assert cluster.run("etl", f"file://{log}", *flags).rows == []
    expected = answer("etl", LOG)
    assert (tmp_path / "out/_SUCCESS").exists()
    rows = duckdb.read_parquet(f"{tmp_path}/out/part-*").fetchall()
    assert ["\t".join(cell or "-" for cell in row) for row in rows] == expected.rows
    rejects = b"".join(file.read_bytes() for file in (tmp_path / "bad").iterdir()).split(b"\n")[:-1]
    assert len(rejects) == sum(expected.lines["rejected"].values()) > 0
    assert all(text.startswith(bytes(log)) for text in rejects)


@pytest.mark.parametrize("top", quick_only([0, 7], 0))
def test_a_second_job_adds_up_what_is_too_much_for_the_client(cluster, top):
    question, output = Question("uv", "url", top=top), f"{cluster.folder}/out"
    flags = ["-o", output, "-Dmapreduce.job.reduces=2", f"-D{engine.CLIENT_MERGE}=1"]
    finished = cluster.run(*question.arguments(), cluster.put(LOG), *flags)
    assert finished.rows == [] and finished.stderr.count("Submitted") == 2
    assert (list if top else sorted)(cluster.rows(output)) == (list if top else sorted)(
        answer(question, LOG).rows
    )


@slow
def test_a_million_groups(cluster, tmp_path):
    with open(tmp_path / "urls.log", "wb") as log:
        form = line(url="http://example.com/a/long/way/down/the/shop/to/item/%d", guid="%d") + b"\n"
        log.writelines(form % (n % 1_200_000, n % 7) for n in range(2_000_000))
    output = f"{cluster.folder}/out"
    finished = cluster.run("uv", "--by", "url", cluster.put(tmp_path / "urls.log"), "-o", output, *SPREAD)
    assert finished.rows == [] and finished.stderr.count("Submitted") == 2
    local = pydoop_jobs("uv", "--by", "url", tmp_path / "urls.log").rows
    assert len(local) == 1_200_000 and sum(int(row.rpartition("\t")[2]) for row in local) == 2_000_000
    assert sorted(cluster.rows(output)) == sorted(local)


@pytest.mark.parametrize("spread", [(), pytest.param(SPREAD, marks=slow)], ids=["uber", "spread"])
def test_report_reads_the_log_once(cluster, tmp_path, spread):
    log = dirty_log(8, 30000)
    flags = [
        "-o",
        f"{cluster.folder}/out",
        "--html",
        tmp_path / "page.html",
        "--summary",
        tmp_path / "summary",
    ]
    assert cluster.run("report", cluster.put(log), *flags, *spread).rows == []
    for name, table in TABLES.items():
        alone = pydoop_jobs(*table.command(), tmp_path / "in.log").rows
        assert cluster.rows(f"{cluster.folder}/out/{name}") == alone, name
    assert (tmp_path / "page.html").read_bytes() == cluster.read(f"{cluster.folder}/out/report.html")
    told = json.loads((tmp_path / "summary").read_text())
    read = told["hadoop_counters"]["org.apache.hadoop.mapreduce.FileSystemCounter"]["HDFS_BYTES_READ"]
    assert len(told["application_ids"]) == 1 and len(log) <= read < 1.05 * len(log)


@pytest.mark.parametrize(
    "arguments",
    [a if a == PV else pytest.param(a, marks=slow) for a in sorted({case.arguments for case in READABLE})],
    ids=" ".join,
)
def test_files_as_they_arrive(cluster, tmp_path, arguments):
    cases = [case for case in READABLE if case.arguments == arguments]
    folder = cluster.put(write(cases, tmp_path / "cases"), "in")
    assert cluster.run(*arguments, folder, "-D", "mapreduce.job.maps=2").rows == rows_of(cases)


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[slow] * bool(n), id=case.name) for n, case in enumerate(REFUSED[::6])]
)
def test_unusable_files_are_refused_by_name(cluster, tmp_path, case):
    folder = cluster.put(write([case], tmp_path / "cases"), "in")
    message = cluster.run(*case.arguments, folder, "-o", f"{cluster.folder}/out").error()
    assert case.refusal in message and f"{case.name}/{next(iter(case.files))}" in message
    assert cluster.names(cluster.folder) == ["in"]


def test_a_split_may_end_at_any_byte(cluster, in_process, monkeypatch):
    """One task reads the file once for each size of piece, so every line must be counted that many times."""
    text = b"\xef\xbb\xbfa\x01/1\r\nb\x01/2\rc\x01/3\n\r\n\rd\x01/4\r\r\ne\x01/5"

    def every_size(portions, _):
        whole = portions[0].piece
        cuts = [
            (at, min(at + size, len(text)))
            for size in range(1, len(text) + 1)
            for at in range(0, len(text), size)
        ]
        return [Split([Piece(whole.path, whole.name, len(text), *cut) for cut in cuts], 1, ())]

    monkeypatch.setattr(engine, "pack", every_size)
    result = api.run("pv", cluster.put(text), by="id,url")
    assert result.rows == [(name, f"/{n + 1}", len(text)) for n, name in enumerate("abcde")]
    assert result.lines.read == len(text.splitlines()) * len(text)


@slow
@pytest.mark.parametrize("example", ["searchers.py", "longest_url.py"])
def test_example_jobs(cluster, tmp_path, example):
    rows = cluster.run(ROOT / "examples" / example, cluster.put(LOG)).rows
    assert rows and rows == pydoop_jobs(ROOT / "examples" / example, tmp_path / "in.log").rows


def test_the_local_engine_on_hdfs(cluster):
    log, output = f"hdfs://{cluster.put(LOG)}", f"hdfs://{cluster.folder}/out"
    for job in ("etl", "uv"):
        finished = cluster.run(
            job, log, "--engine", "local", "-o", output, "--overwrite", f"-D{SPLIT_SIZE}=300000"
        )
        assert finished.rows == [] and "Submitted" not in finished.stderr
        assert cluster.rows(f"{cluster.folder}/out") == answer(job, LOG).rows
    assert cluster.names(cluster.folder) == ["in.log", "out"]


def test_doctor(cluster):
    assert re.match(r"ok +job on the cluster: right answer application_", cluster.run("doctor").rows[-1])
    finished = cluster.run("doctor", "--queue", "nowhere")
    assert finished.status == 1 and "unknown queue" in finished.stdout and "--queue" in finished.stdout
