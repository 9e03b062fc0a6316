"""Hash tables, and the sorting, merging and printing of their blocks."""

import csv
import io
import json
import random
import struct
from collections import Counter
from decimal import Decimal

import pytest

from fastparse.aggregates import Count, Greatest, Least, Mean, States, Sum
from fastparse.decimals import read_decimal
from fastparse.figures import Kind
from fastparse.formats import CsvPrinter, JsonPrinter, TsvPrinter
from fastparse.ranking import Ranking
from fastparse.records import Merge, record_of, rows_of, sort_block
from fastparse.table import HashTable

SUM, WHOLE = States(Count()), [Kind.WHOLE]


def printed(printer, block):
    printer.add(block)
    return printer.take()


def block_of(records):
    return b"".join(struct.pack(f"=I{len(key)}s{len(rest)}q", len(key), key, *rest) for key, *rest in records)


def draw_records(seed, count=3000):
    """Keys that repeat, share long beginnings, and are one another's prefixes."""
    rng, parts = random.Random(seed), [b"\0", b"a", b"\xff", b"http://example.com/", b"1234567"]
    return [(b"".join(rng.choices(parts, k=rng.randrange(7))), rng.randint(-9, 2**40)) for _ in range(count)]


def added_up(records):
    totals = Counter()
    for key, number in records:
        totals[key] += number
    return block_of(sorted(totals.items()))


def test_a_table_adds_up_equal_keys_as_it_grows():
    records, table = draw_records(1, 10_000), HashTable(SUM, 1)
    table.merge(block_of(records))
    assert len(table) == len(dict(records)) > 2000
    assert sort_block(table.drain()[0], 1) == added_up(records)
    assert len(table) == table.nbytes == 0


def decimal(text):
    return struct.unpack("=2q", read_decimal(text.encode()).to_bytes(16, "little", signed=True))


def test_tables_and_merges_keep_each_aggregates_own_rule():
    states, none = States(Count(), Sum(), Sum(), Least(), Greatest(), Mean()), (None, None)
    kinds = [Kind.WHOLE, *[Kind.DECIMAL] * 4, Kind.MEAN]
    lines = [
        (1, *none, *none, *decimal("-.5"), *decimal("-.5"), *decimal("0.000002"), 1),
        (2, *none, *decimal("-7"), *decimal("2"), *decimal("2"), *decimal("0.000003"), 1),
    ]
    blocks = [record_of(b"k", numbers) for numbers in lines]
    table = HashTable(states)
    table.merge(b"".join(blocks))
    for block in (*table.drain(), *Merge([[block] for block in blocks], states, 100)):
        assert rows_of(block, 1, kinds) == [("k", 3, None, -7, Decimal("-0.5"), 2, Decimal("0.000002"))]
        assert printed(TsvPrinter(1, kinds), block) == b"k\t3\t-\t-7\t-0.5\t2\t0.000002\n"


@pytest.mark.parametrize("sign", ["", "-"])
def test_a_sum_has_twenty_digits_at_most(sign):
    table, record = HashTable(States(Sum())), record_of(b"k", decimal(f"{sign}{'9' * 18}.5"))
    table.merge(record * 100)
    [block] = table.drain()
    assert rows_of(block, 1, [Kind.DECIMAL]) == [("k", int(f"{sign}{'9' * 18}50"))]
    with pytest.raises(OverflowError):
        table.merge(block + record)


def test_a_key_has_one_bucket_and_each_level_spreads_a_bucket_again():
    def drained(block, level):
        table = HashTable(SUM, 7)
        table.merge(block)
        return [sort_block(bucket, 1) for bucket in table.drain(4, level)]

    records = draw_records(2)
    buckets = drained(block_of(records), 0)
    assert buckets == drained(block_of(records[::-1]), 0)
    assert sort_block(b"".join(buckets), 1) == added_up(records)
    assert all(drained(buckets[0], 1))


@pytest.mark.parametrize("runs", [0, 1, 2, 9])
def test_merge(runs):
    drawn = [draw_records(seed, 300) for seed in range(runs)]
    blocks = list(Merge([[b"", added_up(records)] for records in drawn], SUM, 500))
    assert b"".join(blocks) == added_up(record for records in drawn for record in records)
    assert all(len(block) < 1000 for block in blocks)


@pytest.mark.parametrize("add", [HashTable(SUM, 1).merge, lambda block: list(Merge([[block]], SUM, 100))])
def test_a_count_past_64_bits_is_an_error(add):
    with pytest.raises(OverflowError):
        add(block_of([(b"k", 2**62)] * 2))


@pytest.mark.parametrize(
    "read",
    [
        HashTable(SUM, 1).merge,
        lambda b: sort_block(b, 1),
        TsvPrinter(1, WHOLE).add,
        lambda b: rows_of(b, 1, WHOLE),
    ],
)
def test_a_cut_block_is_an_error(read):
    block = block_of([(b"key", 1)])
    for length in range(1, len(block)):
        with pytest.raises(ValueError):
            read(block[:length])


def test_csv_keeps_text_as_text():
    safe = ["-", "+", "-20", "+1.5", "-1e-5", "a=1", 'say "hi", twice', "a;=1", "牛奶"]
    formulas = ["=1+1", "=1", "@SUM(A1)", "-1+1", "+A1", "--", "-1.2.3", "-e1", "-1e", '=HYPERLINK("a","b")']
    text = printed(CsvPrinter(1, WHOLE), block_of((value.encode(), 1) for value in safe + formulas)).decode()
    expected = safe + [f"'{value}" for value in formulas]
    assert list(csv.reader(io.StringIO(text))) == [[value, "1"] for value in expected]
    assert '"a;=1"' in text


@pytest.mark.parametrize("key", [b"a", b"a\tb\tc", b"a\t" * 9])
@pytest.mark.parametrize("printer", [CsvPrinter(2), JsonPrinter(2, [], [b"{", b","])])
def test_a_key_of_another_width_is_an_error(printer, key):
    with pytest.raises(ValueError):
        printer.add(record_of(key))


def test_ranking_refuses_a_record_with_no_rank():
    with pytest.raises(ValueError):
        Ranking(1, bytes(WHOLE), [0]).best(block_of([(b"k", 1)]), True)


def test_json_escapes():
    value = "".join(chr(code) for code in range(300) if chr(code) not in "\t\n")
    text = printed(JsonPrinter(1, WHOLE, [b'{"key": ', b', "n": ']), record_of(value.encode(), [-5]))
    assert json.loads(text) == {"key": value, "n": -5}
