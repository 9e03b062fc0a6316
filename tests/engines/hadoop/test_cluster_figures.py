"""Figures that depend on what several tasks saw are right on Hadoop too."""

import json

from support.logs import WRONG_CLOCKS, orders, visits_with_wrong_clocks

from pydoop_jobs.engines.hadoop.engine import TASK_MEMORY

SPREAD = ("-Dmapreduce.job.maps=3", "-Dmapreduce.job.reduces=2")


def test_a_sum_of_mostly_bad_values_is_refused(cluster, tmp_path):
    (tmp_path / "fees.py").write_text(
        "from pydoop_jobs import Job, total\njob = Job('fees', measure=total('fee'), requires=['order_code'])"
    )
    (tmp_path / "a.log").write_bytes(orders(9, 53, 1500) + orders(0, 53, 1500))
    message = cluster.run(tmp_path / "fees.py", f"file://{tmp_path}/a.log", *SPREAD).error()
    assert "106 of 115 values of fee are not numbers, such as '$12.50'" in message


def test_wrong_clocks_over_several_splits_reducers_and_spills(cluster, tmp_path):
    log, visits = visits_with_wrong_clocks(300), 300 * len(WRONG_CLOCKS)
    (tmp_path / "a.log").write_bytes(log)
    flags = ["--by", "platform", *SPREAD, f"-D{TASK_MEMORY}=100000"]
    rows = cluster.run("visits", f"file://{tmp_path}/a.log", *flags).rows
    assert rows == [f"iPad\t{visits}\t{len(log.splitlines())}\t0\t{63 * visits}"]


def test_tasks_write_a_column_for_each_of_a_role(cluster, tmp_path):
    (tmp_path / "own.toml").write_text('quoting = "csv"\nvisitor = ["ip", "agent"]')
    (tmp_path / "a.csv").write_text("ip,agent\n8.8.8.8,curl\n")
    flags = ["--layout", tmp_path / "own.toml", "--by", "visitor", "--format", "json"]
    assert cluster.run("pv", f"file://{tmp_path}/a.csv", *flags, "-o", f"file://{tmp_path}/out").rows == []
    [part] = (tmp_path / "out").glob("part-*")
    assert json.loads(part.read_text()) == [{"ip": "8.8.8.8", "agent": "curl", "views": 1}]
