"""Parquet files hold only what Hive 3, Impala 3 and Spark all read."""

import duckdb
import pytest
from pyarrow import parquet
from support.commands import pydoop_jobs
from support.logs import line

READ_BY_IMPALA_3 = {"PLAIN", "PLAIN_DICTIONARY", "BIT_PACKED", "RLE"}
DATA_PAGE = b"\x15\x00"  # in Thrift's compact form, a page header's first field: its type, which is 0


@pytest.mark.parametrize("job", [("etl",), ("pv", "--by", "url,city")], ids=["etl", "pv"])
def test_the_format_the_pages_and_the_encodings_are_the_first_ones(job, tmp_path):
    urls = [f"http://example.com/{number:0100}" for number in range(30_000)]  # too many for a dictionary
    (tmp_path / "a.log").write_bytes(b"\n".join(line(url=url) for url in urls))
    flags = "--format", "parquet", "-o", tmp_path / "out", "--memory", "100M"  # for one thread, and one part
    assert pydoop_jobs(job[0], tmp_path / "a.log", *job[1:], *flags).rows == []
    [part] = (tmp_path / "out").glob("part-*")
    metadata, content = parquet.read_metadata(part), part.read_bytes()
    assert metadata.format_version == "1.0" and metadata.num_row_groups == 1
    columns = {name: metadata.row_group(0).column(at) for at, name in enumerate(metadata.schema.names)}
    for column in columns.values():
        assert "PLAIN_DICTIONARY" in column.encodings and set(column.encodings) <= READ_BY_IMPALA_3
        assert column.compression == "SNAPPY" and content.startswith(DATA_PAGE, column.data_page_offset)
    assert "PLAIN" in columns["url"].encodings and "PLAIN" not in columns["city"].encodings
    assert sorted(url for (url,) in duckdb.read_parquet(str(part)).select("url").fetchall()) == urls
