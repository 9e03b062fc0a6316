"""Files as they really arrive, each with its right answer or its refusal.

Readable cases with the same arguments can share one job: `write` them all, and expect `rows_of` them.
"""

import bz2
import gzip
import io
import lzma
import struct
import zipfile
import zlib
from collections import Counter
from typing import NamedTuple

import cramjam
import lz4.block
from backports import zstd

from support.logs import HEADER, line

BOM = b"\xef\xbb\xbf"


class Case(NamedTuple):
    name: str
    arguments: tuple
    files: dict  # each one's path in the case's folder, and its bytes
    counts: dict | None = None  # the result, by key
    rejected: int = 0
    skipped: int = 0
    refusal: str = ""  # else status 2, with these words and the path of the first file


def write(cases, folder):
    for case in cases:
        for name, content in case.files.items():
            path = folder / case.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return folder


def rows_of(cases):
    counts = sum((Counter(case.counts) for case in cases), Counter())
    return [f"{key}\t{counts[key]}" for key in sorted(counts, key=str.encode)]


# The first and last fields would show a BOM or a CR that was left on.
PV = ("pv", "--by", "id,guid,button_position")
LINES = [line(id=1, guid="a", button_position="z")] * 2 + [line(id=2, guid="b")]
LOG = b"\n".join(LINES) + b"\n"
TABBED = LOG.replace(b"\x01", b"\t")
VIEWS = {"1\ta\tz": 2, "2\tb\t-": 1}


def log(name, content, times=1, file="a.log", **more):
    files = content if isinstance(content, dict) else {file: content}
    return Case(name, PV, files, {key: count * times for key, count in VIEWS.items()}, **more)


def guid(name, value, printed, separator=b"\x01"):
    lines = [line(36, separator, guid=value), line(36, separator, guid="next")]
    return Case(name, PV, {"a.log": b"\n".join(lines)}, {f"1\t{printed}\t-": 1, "1\tnext\t-": 1})


def refused(name, content, refusal, arguments=PV, file="a.log"):
    return Case(name, arguments, {file: content}, refusal=refusal)


def _hadoop_block(compress):
    return lambda text: struct.pack(">II", len(text), len(chunk := bytes(compress(text)))) + chunk


def _zipped(content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("a.log", content)
    return stream.getvalue()


def _damaged(content):
    return content[:-12] + bytes([content[-12] ^ 0x55]) + content[-11:]


CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "zst": lambda text: zstd.compress(text, options={zstd.CompressionParameter.checksum_flag: 1}),
    "xz": lambda text: lzma.compress(text, preset=0),
    "deflate": zlib.compress,
    "snappy": _hadoop_block(cramjam.snappy.compress_raw),
    "lz4": _hadoop_block(lambda text: lz4.block.compress(text, store_size=False)),
}
_HIDDEN = ("_SUCCESS", ".a.log.crc", "b.log._COPYING_", "flume.1374.tmp", "_temporary/c.log")
_ODD_NAMES = (
    "a b.log",
    "a,b.log",
    'it\'s "a".log',
    "100%25 %.log",
    "日志/七月.log",
    "[a]{b,c}*.log",
    "${x}.log",
)

LOG_CASES = [
    *(
        log(f"{end}-members", pack(LOG[:50]) + pack(LOG[50:] + LOG), 2, f"a.{end}")
        for end, pack in CODECS.items()
    ),
    log("empty-files", {"a.log": LOG, "empty": b"", "bom": BOM, **{f"empty.{end}": b"" for end in CODECS}}),
    log("gzip-named-as-text", gzip.compress(LOG)),
    log("text-named-as-gzip", LOG, file="a.gz"),
    log("crlf", LOG.replace(b"\n", b"\r\n")),
    log("lone-cr", LOG.replace(b"\n", b"\r")),
    log("mixed-line-ends", b"%s\r%s\r\r\n\n\r%s\r\n" % tuple(LINES)),
    log("bom", BOM + LOG),
    log("bom-in-gzip", gzip.compress(BOM + LOG), file="a.gz"),
    log("blank-lines", b"\n \n" + LOG.replace(b"\n", b"\n\n\x01\x01\n\t \n")),
    log("no-final-newline", LOG[:-1]),
    log("headers", BOM + HEADER + b"\n" + LOG + HEADER + b"\n" + LOG, 2),
    log("title-above-header", b"Track log\n\n" + HEADER + b"\n" + LOG),
    log("both-exports", {"a.log": LOG, "b.tsv": TABBED, "c/d.gz": gzip.compress(TABBED + LOG)}, 4),
    log("stray-first-line", b"exported\tby\tcron\n" + LOG, rejected=1),
    log("stray-first-line-in-tabs", b"a\x01b\n" + TABBED, rejected=1),
    log("cut-last-line", LOG + LINES[0][:40], rejected=1),
    log("hidden-and-unfinished", {"a.log": LOG, **dict.fromkeys(_HIDDEN, LOG)}, skipped=len(_HIDDEN)),
    log("odd-names", dict.fromkeys(_ODD_NAMES, LOG), len(_ODD_NAMES)),
    log("line-of-1-mib", b"\n".join([line(guid="b", id=2, cookie=b"c" * 2**20), *LINES[:2]])),
    guid("gbk", "牛奶".encode("gbk"), "ţ%C4%CC"),  # its first two bytes happen to be UTF-8
    guid("cut-character", "牛奶".encode()[:-1], "牛%E5%A5"),
    guid("tab-in-value", b"a\tb", "a%09b"),
    guid("quote-in-value", b'"a', '"a'),
    guid("quote-in-tabs", b'"a', '"a', b"\t"),
    guid("spaces-round-value", b"  a b ", "a b"),
]

AD_AGE = ("ad-age",)
ADS = b"ad_id,age,Spent,Approved_Conversion\n"
ADS += b"1,30-34,1.5,1\n2,30-34,0,0\n3,35-39,2.25,3\n4,30-34,9,2\n5,40-44,1,\n"


def ads(name, content, times=1, file="ads.csv", **more):
    files = content if isinstance(content, dict) else {file: content}
    return Case(name, AD_AGE, files, {"30-34": 2 * times, "35-39": times}, **more)


def _each_row(change):
    return b"".join(b",".join(change(row.split(b","))) + b"\n" for row in ADS.splitlines())


AD_CASES = [
    ads("csv-lone-cr", ADS.replace(b"\n", b"\r")[:-1]),
    ads("csv-bom-and-crlf", BOM + _each_row(lambda cells: cells[1:]).replace(b"\n", b"\r\n")),
    ads("csv-gzip", gzip.compress(ADS), file="ads.csv.gz"),
    ads("csv-semicolons", ADS.replace(b",", b";").replace(b".", b",")),
    ads("csv-tabs", ADS.replace(b",", b"\t")),
    ads("csv-sep-line", b"sep=;\n" + ADS.replace(b",", b";")),
    ads("csv-header-case", ADS.replace(b"age", b" AGE ").replace(b"Approved_C", b"approved c")),
    ads("csv-own-headers", {"a.csv": ADS, "b.csv": _each_row(reversed)}, 2),
    ads("csv-titles", b'Campaigns, August;,,\n"Exported by: A, B"\n,,,\n' + ADS),
    ads("csv-date-as-title", b"2023-08-31\n" + ADS),
    ads("csv-all-quoted", _each_row(lambda cells: (b'"%s"' % cell for cell in cells))),
    ads("csv-decimals", ADS.replace(b",1\n", b",1.0\n").replace(b",0\n", b",0.00\n")),
    ads("csv-line-end-in-quotes", ADS.replace(b"1.5", b'"a ""b"",\r\n9,45-49,1,1\n"')),
    ads("csv-quote-in-value", ADS.replace(b"1.5", b'5" wide')),
    ads("csv-empty-rows", ADS.replace(b"\n", b"\n,,,\n\n")),
    ads("csv-row-of-totals", ADS + b"Total,,13.75,6\n"),
    ads("csv-joined-with-cat", ADS * 2, 2),
    ads("csv-no-rows", {"a.csv": ADS, "b.csv": b"", "c.csv": b"\r\n,,\r\n", "d.csv": ADS.splitlines()[0]}),
    ads("csv-bad-rows", ADS + b"6,30-34,1,many\n7,30-34\n8,30-34,1,200,1\n", rejected=3),
]

DAILY = ("daily",)


def days(name, spellings, layout="{}\n", header="date\n", arguments=DAILY, **more):
    """`spellings` are of 2 August, 31 August and 2 August again."""
    text = header + "".join(map(layout.format, spellings.split("|")))
    return Case(name, arguments, {"days.csv": text.encode()}, {"2023-08-02": 2, "2023-08-31": 1}, **more)


_ISO = "2023-08-02|2023-08-31|2023-08-02"
DAILY_CASES = [
    days("days-header", _ISO, "{},a\n", "date,page\n"),
    days("days-no-header", _ISO, "{},a\n", ""),
    days("days-sparse-first-row", "2023-08-02|2023-08-31,a,b,c|2023-08-02,a,b,c", header=""),
    days("days-titles", _ISO, "{};a, b, c\n", "Visits, August\n\ndate;page\n"),
    days("days-title-in-one-column", _ISO, header="Visits\ndate\n", rejected=1),
    days("days-date-as-title", _ISO, "{},a\n", "2023-09-01\ndate,page\n"),
    days("days-title-as-wide-as-the-header", _ISO, "{},a\n", "Report,August\ndate,page\n"),
    days("days-path-that-ends-in-a-backslash", _ISO, '{},"C:\\logs\\",""\n', "date,folder,note\n"),
    days("days-many-tabs", _ISO, "{}" + "\tx" * 40 + "\n", "date" + "\tx" * 40 + "\n"),
    days("days-day-first", "02-08-2023|31-08-2023|2.8.2023"),
    days("days-month-first", "8/2/2023 9:30 PM|8/31/2023|08/02/2023"),
    days("days-year-first", "2023/8/2 9:30|20230831|2023-08-02T23:59:59+08:00"),
    days("days-in-words", '2 Aug 2023|"August 31, 2023"|2023年8月2日', "{},a\n", "date,page\n"),
    Case("days-header-alone", DAILY, {"days.csv": b"date,page\n"}, {}),
    days("days-impossible-first", _ISO, header="2023-02-30\n", rejected=1),
    days("days-short-year", "2/8/23|31/8/23|2/8/23", arguments=(*DAILY, "--date-format", "%d/%m/%y")),
    days("days-track-log", _ISO, line(track_time="{}").decode() + "\n", "2023-01-01,stray\n", rejected=1),
    days("days-tabbed-track-log", _ISO, line(84, b"\t", id=20130101, track_time="{}").decode() + "\n", ""),
    Case(
        "days-settled-late",
        DAILY,
        {"days.csv": b"02-08-2023\n" * 20_000 + b"31-08-2023\n"},
        {"2023-08-02": 20_000, "2023-08-31": 1},
    ),
]

_REQUEST = b'%s - - [01/Mar/2024:10:00:00 +0800] "GET /a HTTP/1.1" 200 512 "-" "Mozilla/5.0 (%s"\n'
WHERE_CASES = [
    Case(
        "where-short-province",
        ("pv", "--where", "province=广东"),
        {"a.log": line(guid="g1", ip="202.96.209.5") + b"\n" + line(guid="g2", ip="202.96.128.86") + b"\n"},
        {"count": 1},
    ),
    Case(
        "where-wildcard",
        ("uv", "--layout", "combined", "--by", "day", "--where", "user_agent!=*bot*"),
        {
            "access.log": _REQUEST % (b"202.96.209.5", b"X11; Linux x86_64) Firefox/120.0")
            + _REQUEST % (b"202.96.128.86", b"compatible; Examplebot/2.1)")
        },
        {"2024-03-01": 1},
    ),
]

READABLE = LOG_CASES + AD_CASES + DAILY_CASES + WHERE_CASES

_NGINX_ERRORS = (
    b'2023/08/31 09:30:01 [error] 7#7: *1 open() "/a" failed (2: No such file), client: 10.0.0.1\n'
)
AS_TRACK = ("pv", "--layout", "track")
REFUSED = [
    *(refused(f"cut-{end}", pack(LOG * 9)[:-9], "cut off", file=f"a.{end}") for end, pack in CODECS.items()),
    *(
        refused(f"damaged-{end}", _damaged(CODECS[end](LOG * 9)), "data is", file=f"a.{end}")
        for end in ("gz", "bz2", "zst", "xz", "deflate")
    ),
    refused("parquet", b"PAR1\x15\x04" + LOG + b"PAR1", "Parquet"),
    refused("sequence-file", b"SEQ\x06\x19org.apache.hadoop.io.Text" + LOG, "SequenceFile"),
    refused("zip", _zipped(LOG), "zip"),
    refused("utf-16", LOG.decode().encode("utf-16"), "UTF-16"),
    refused("utf-16-in-gzip", gzip.compress(ADS.decode().encode("utf-16-le")), "UTF-16", AD_AGE, "a.gz"),
    refused("no-line-end-in-gzip", gzip.compress(b"x" * 2**20) * 17, "longer than 16 MiB", file="a.gz"),
    refused("csv-without-the-columns", ADS, "column 'id' in its header"),
    refused("csv-as-log", ADS, "Expected the track layout", AS_TRACK),
    refused("spaced-text", b"one\n\ntwo\n\n\n", "its layout is not recognised", ("pv",)),
    refused("spaced-text-as-log", b"one\n\ntwo\n\n\n", "Expected the track layout", AS_TRACK),
    refused("errors-as-access-log", _NGINX_ERRORS, "Expected the combined", ("pv", "--layout", "combined")),
    refused("indented-as-access-log", b" " * 12 + b"text\n", "wrong shape", ("pv", "--layout", "combined")),
    Case("one-wrong-file", AS_TRACK, {"ads.csv": ADS, "a.log": LOG * 100}, refusal="too few fields"),
    Case("two-layouts", PV, {"ads.csv": ADS, "a.log": LOG * 100}, refusal="cannot share one result"),
    refused("log-as-ads", LOG, "column 'age'", AD_AGE),
    refused("ads-as-days", ADS, "is unusable", DAILY),
    refused("csv-no-header", ADS.partition(b"\n")[2], "column 'age'", AD_AGE),
    refused("csv-column-missing", ADS.replace(b"Approved", b"Total"), "'Approved_Conversion'", AD_AGE),
    refused("csv-column-twice", ADS.replace(b"Spent", b"Age"), "two columns named", AD_AGE),
    refused("csv-open-quote", ADS.replace(b"1.5", b'"1.5'), "never closed", AD_AGE),
    refused("csv-stray-quote", ADS.replace(b"1.5", b'"1.5').replace(b"9", b'"9"'), "never closed", AD_AGE),
    refused("csv-backslash-before-last-quote", ADS.replace(b"1.5", rb'"size 7\""'), "backslash", AD_AGE),
    refused("csv-backslashes-before-quotes", ADS.replace(b"1.5", rb'"a \"b\", c"'), "backslash", AD_AGE),
    refused("csv-early-open-quote", ADS.replace(b"1.5", b'"1.5') + ADS * 2000, "never closed", AD_AGE),
    refused("days-either-order", b"01-02-2023\n03-04-2023\n", "--date-format", DAILY),
    refused("days-both-orders", b"31-08-2023\n08-31-2023\n", "--date-format", DAILY),
    refused("days-which-is-the-year", b"13/07/21\n13/07/22\n", "--date-format", DAILY),
]
