"""The recipe in docs/onward.md, against a real MariaDB that listens on no network."""

import getpass
import shlex
import socket
import subprocess
import tempfile
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import pytest
from support.commands import COMMAND, local_env, wait_for
from support.docs import examples
from support.logs import line
from support.web_logs import program

CREATE, WORK_OUT, LOAD = examples("onward.md", "MySQL and MariaDB")
DAY, NEXT_DAY = "2013-07-21", "2013-07-22"
URLS = [
    "/a\\",
    "/a\\\\",
    "/\\N",
    "/\\t\\0",
    "/Item",
    "/item",
    "/牛奶",
    "/🙂",
    "/🙃",
    "－",
    "Null",
    '"/q"',
    '"',
    "/it's",
]
URLS += ["/" + "long" * 20_000]
FEES = ["0.000000000000000001", "-12.5", "999999999999999999.25", "0"]


def answers(path):
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
        probe.connect(str(path))
        return True


@pytest.fixture(scope="module")
def client():
    """The command that reaches the server, whose character set is the least helpful one."""
    server, install, client = map(program, ("mariadbd", "mariadb-install-db", "mariadb"))
    with tempfile.TemporaryDirectory() as name:  # a socket's path must be short
        flags = ["--no-defaults", f"--datadir={name}/data", f"--user={getpass.getuser()}"]
        flags += ["--innodb-log-file-size=4M", "--innodb-flush-method=nosync", f"--tmpdir={name}"]
        subprocess.run([install, *flags, "--skip-test-db", "--force"], check=True, capture_output=True)
        flags += [f"--socket={name}/socket", "--skip-networking", "--skip-grant-tables"]
        with subprocess.Popen([server, *flags, "--character-set-server=latin1"]) as process:
            try:
                wait_for(lambda: answers(Path(name, "socket")), process)
                yield [client, "--no-defaults", f"--socket={name}/socket"]
            finally:
                process.kill()


class Shop:
    """A folder with logs, and a database with the recipe's table."""

    def __init__(self, folder, client):
        self.folder, self._client = folder, client
        (folder / "logs").mkdir()
        self.sql(f"DROP DATABASE IF EXISTS shop; CREATE DATABASE shop; USE shop; {CREATE}")

    def sql(self, statements):
        command = [*self._client, "--default-character-set=utf8mb4", "-N", "--raw", "-e", statements]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return [tuple(row.split("\t")) for row in done.stdout.split("\n")[:-1]]

    def shell(self, script, day):
        ours = (
            f'mysql() {{ {shlex.join(self._client)} "$@"; }}; pydoop-jobs() {{ {shlex.join(COMMAND)} "$@"; }}'
        )
        command = ["bash", "-c", f"{ours}\n{script}"]
        return subprocess.run(
            command, cwd=self.folder, env=local_env(day=day), capture_output=True, text=True
        )

    def work_out(self, day, *views):
        (self.folder / "logs/a.log").write_bytes(
            b"".join(line(track_time=day, **view) + b"\n" for view in views)
        )
        done = self.shell(WORK_OUT, day)
        assert done.returncode == 0, done.stderr

    def load(self, day):
        done = self.shell(LOAD, day)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr  # warnings go to stdout


@pytest.fixture
def shop(client, tmp_path):
    return Shop(tmp_path, client)


def test_every_value_arrives_as_it_was_from_several_parts(shop):
    views = [{"url": url, "fee": FEES[number % 4]} for number, url in enumerate(URLS)]
    shop.work_out(DAY, *views, {"url": "", "ip": ""}, {"url": "/a\\", "guid": "other"})
    part = shop.folder / f"traffic/{DAY}/part-r-00000"
    rows = part.read_bytes().splitlines(keepends=True)
    for number in range(3):  # as reducers share out a large result
        part.with_name(f"part-r-0000{number}").write_bytes(b"".join(rows[number::3]))
    shop.load(DAY)

    present = shop.sql("SELECT * FROM shop.traffic WHERE url IS NOT NULL")
    counts = {url: ("2", "2") if url == "/a\\" else ("1", "1") for url in URLS}
    expected = [(DAY, "上海市", view["url"], *counts[view["url"]], Decimal(view["fee"])) for view in views]
    assert sorted((*row[:5], Decimal(row[5])) for row in present) == sorted(expected)
    nulls = "SELECT views, visitors FROM shop.traffic WHERE COALESCE(province, url, sum_fee) IS NULL"
    assert shop.sql(nulls) == [("1", "0")]
    assert shop.sql("SELECT COUNT(DISTINCT url) FROM shop.traffic") == [(str(len(URLS)),)]


def test_a_rerun_replaces_its_own_day_and_a_failed_one_changes_nothing(shop):
    for day, url in [(DAY, "/old"), (NEXT_DAY, "/next"), (DAY, "/new")]:
        shop.work_out(day, {"url": url})
        shop.load(day)
    query, expected = "SELECT day, url FROM shop.traffic ORDER BY day", [(DAY, "/new"), (NEXT_DAY, "/next")]
    assert shop.sql(query) == expected

    (shop.folder / f"traffic/{NEXT_DAY}/_SUCCESS").unlink()
    assert shop.shell(LOAD, NEXT_DAY).returncode and shop.sql(query) == expected
    shop.sql("SET GLOBAL local_infile = OFF")
    try:
        assert "ERROR" in shop.shell(LOAD, DAY).stderr and shop.sql(query) == expected
    finally:
        shop.sql("SET GLOBAL local_infile = ON")
