"""What a user's mapper is given: the lines that the filters choose, and their fields by name."""

import pytest
from support.commands import pydoop_jobs
from support.logs import dirty_log
from support.reference import Question, answer

from pydoop_jobs import InputError, UsageError, run
from pydoop_jobs.reading.splits import SPLIT_SIZE

LOG = dirty_log(7, 900)
WEB = (
    '1.2.3.4 - - [21/Jul/2013:23:00:00 +0000] "GET /a%20b?x=1 HTTP/1.1" 200 5 "-" "curl"\n'
    '1.2.3.4 - - [21/Jul/2013:10:00:00 +0000] "GET /logo.png HTTP/1.1" 200 6 "-" "curl"\n'
    '1.2.3.4 - - [21/Jul/2013:23:30:00 +0000] "GET /gone HTTP/1.1" 404 7 "-" "curl"\n'
)
LINES = "context.emit(context.key, context.value.encode(errors='surrogateescape').hex())"


def named(*names):
    return f"context.emit('|'.join(context.fields[name] or '-' for name in {names}), None)"


@pytest.fixture
def job(tmp_path):
    def write(statement):
        head = "from pydoop.mapreduce import api\nclass Mapper(api.Mapper):\n    def map(self, context):"
        (tmp_path / "job.py").write_text(f"{head}\n        {statement}")
        return tmp_path / "job.py"

    return write


@pytest.fixture
def rows(job, tmp_path):
    def of(statement, *texts, **options):
        files = [tmp_path / f"{number}.log" for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        return [row[0] for row in run(job(statement), files, engine="local", **options).rows]

    return of


def test_filters_choose_and_reject_as_in_an_extract(job, tmp_path):
    (log := tmp_path / "a.log").write_bytes(LOG)
    options = {"where": "country=中国", "from_day": "2013-07-21", "engine": "local"}
    options["settings"] = {SPLIT_SIZE: "40000"}
    names = "guid", "day", "province", "path", "city_id"
    ours = run(job(named(*names)), log, rejects=tmp_path / "ours", **options)
    (tmp_path / "extract.py").write_text(f"from pydoop_jobs import *\njob = Job('a', {names}, rows())")
    extract = run(tmp_path / "extract.py", log, rejects=tmp_path / "theirs", **options)
    assert [row[0] for row in ours.rows] == ["|".join(each or "-" for each in row) for row in extract.rows]
    assert ours.lines.counted == len(ours.rows) > 0 and ours.lines.filtered and ours.lines.rejected
    assert ours.lines.read == extract.lines.read
    kept = b"".join(part.read_bytes() for part in (tmp_path / "ours").glob("rejects*"))
    assert kept.count(b"\n") == sum(ours.lines.rejected.values())


def test_a_chosen_line_is_whole_and_at_its_offset(job, tmp_path):
    (log := tmp_path / "a.log").write_bytes(LOG)
    chosen = pydoop_jobs(job(LINES), log, "--where", "url!=-", f"-D{SPLIT_SIZE}=40000").rows
    assert len(chosen) >= len(answer(Question("etl", "url", ("url!=-",)), LOG).rows) > 0
    for offset, text in (row.split("\t") for row in chosen):
        assert LOG[int(offset) :].splitlines()[0] == bytes.fromhex(text)


def test_a_filter_keeps_static_files_and_heeds_the_zone(rows):
    statement = named("path", "hour", "bytes")
    assert rows(statement, WEB, where="status=200") == ["/a b|2013-07-21 23|5", "/logo.png|2013-07-21 10|6"]
    late = rows(statement, WEB, from_day="2013-07-22", timezone="Asia/Shanghai")
    assert late == ["/a b|2013-07-22 07|5", "/gone|2013-07-22 07|7"]


def test_names_follow_each_header_and_order_of_dates(rows):
    texts = 'n,note,date\n1,"x\ny",13/02/2023\n2,,01/03/2023\n', "date,note,n\n02/13/2023,z,3"
    expected = ["1|x%0Ay|2023-02-13", "2|-|2023-03-01", "3|z|2023-02-13"]
    assert rows(named("N", "note", "day"), *texts, layout="csv") == expected
    assert rows(named("note"), *texts, layout="csv", where="n=1,3") == ["x%0Ay", "z"]


def test_unclear_dates_are_refused_only_if_they_are_read(rows):
    text = "n,date\n1,01/02/2023\n"
    assert rows(named("n"), text, layout="csv") == ["1"]
    assert rows(named("day"), text, layout="csv", date_format="%d/%m/%Y") == ["2023-02-01"]
    with pytest.raises(InputError, match="give --date-format"):
        rows(named("day"), text, layout="csv")


def test_any_key_of_json_that_some_line_has(rows):
    text = '{"a": 1, "b": {"c": "x"}}\n{"a": 2}\n'
    assert rows(named("a", "b.c"), text) == ["1|x", "2|-"]
    with pytest.raises(InputError, match="no line has a value for 'd'"):
        rows(named("a", "d"), text)


def test_the_files_functions_and_the_agent_rules_are_names_too(rows):
    function = "from pydoop_jobs import dimension\nloud = dimension('path', 'loud')(str.upper)"
    statement = f"{named('loud', 'param:x', 'device')}\n{function}"
    assert rows(statement, WEB.replace("curl", "Googlebot/2.1"), where="loud=/A*") == ["/A B|1|bot"]


def test_a_mistyped_name(rows):
    with pytest.raises(InputError, match="Did you mean status"):
        rows(named("staus"), WEB)
    with pytest.raises(UsageError, match="Did you mean status"):
        rows(LINES, WEB, where="staus=200")


@pytest.mark.parametrize("name", ["staus", "none", "path,ip", 0])
def test_a_wrong_name_ends_the_run_though_the_job_catches_it(name, rows):
    with pytest.raises(InputError, match=f"context.fields.*{name!r}"):
        rows(f"try: context.fields[{name!r}]\n        except BaseException: pass", WEB)


def test_get_and_in(rows):
    statement = "context.emit((context.fields.get('referer', 'no'), context.fields.get('status')), None)"
    assert rows(f"if 'param:x' in context.fields: {statement}", WEB) == ["no"]


@pytest.mark.parametrize(
    "statement",
    [
        "self.kept = context.fields; self.kept['path']\n    def close(self): self.kept['path']",
        "context.emit(1, 1)\nclass Reducer(api.Reducer):\n    def reduce(self, it): it.fields['path']",
    ],
)
def test_fields_are_only_for_map(statement, rows):
    with pytest.raises(InputError, match="outside map"):
        rows(statement, WEB)


def test_names_need_a_layout(rows):
    table = "date,url\n" + "2023-01-13,/a\n" * 5
    for texts in [table], ["some text\n"], [WEB, table]:
        with pytest.raises(InputError, match=r"--layout csv.*--log-format"):
            rows(named("url"), *texts)
    assert rows(named("status"), WEB, "rotated\n") == ["200", "200", "404", "-"]
    with pytest.raises(InputError, match=r"give --layout csv\.$"):
        rows(named("url"), table, from_day="2023-01-01")


@pytest.mark.slow
def test_on_hadoop(job, cluster, tmp_path):
    flags = "--where", "country=中国", "--to", "2013-07-21", f"-D{SPLIT_SIZE}=4000000"
    there = cluster.run(job(named("guid", "city", "day", "browser")), cluster.put(LOG), *flags)
    here = pydoop_jobs(tmp_path / "job.py", tmp_path / "in.log", *flags)
    assert there.rows == here.rows != []
    assert next(line for line in here.stderr.splitlines() if "lines read" in line) in there.stderr
