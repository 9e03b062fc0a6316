"""Seeded makers of track logs with everything wrong in them, and of questions to ask of them."""

import random

from support.reference import COLUMNS, PLACES, RULES, Question

HEADER = "\x01".join(COLUMNS).encode()
DAYS = ["2013-07-20", "2013-07-21", "2013-07-22", "2013-08-01"]
MISSING = [b"", b"", b"\\N", b"null", b"NULL", b"  ", b" null ", b"-"]
ODD_TEXT = [
    *(text.encode() for text in ("牛奶", "café", "🙂", "Null", "nulls", "-", "%09", "%C5", "=1+1", "a,b;c")),
    *(b"a\tb", b"a%09b", b'say "hi', b'"quoted"', b"back\\slash", b"\\n", b"</script><img src=x>"),
    *("牛奶".encode("gbk"), b"\xc5", b"\xed\xa0\x80", b"\xe7\x89", b"x" * 70 + b"\xff"),
]
ADDRESSES = b"""116.228.111.18 116.228.111.18:8080 ::ffff:116.228.111.18 [::FFFF:74e4:6f12]:443 14.215.177.39
    202.108.22.5 58.213.1.1 1.36.0.1 168.95.1.1 1.24.0.1 8.8.8.8 10.0.0.1 127.0.0.1 ::1 240e:3b7:3272:d8d0::1
    240E:03B7:3272:D8D0:0:0:0:1 2001:4860:4860::8888 999.1.1.1 1.2.3 unknown 1.2.3.4:99999""".split()
ADDRESSES += [b"116.228.111.18, 10.0.0.1", b"unknown, 8.8.8.8"]
URLS = b"""http://www.example.com http://www.example.com/ HTTPS://Shop.Example.COM:8443/item/1?x=1#top
    http://user:pw@example.org/a#b?c //cdn.example.net/x /cart?next=http://example.com/y example.com/bare
    http://example.com?q=/x http://[2001:DB8::1]:80/six http://example.com/cms/view.do?topicId=14572
    http://example.com/v?topicId=&topicId=007x&topicId=8 topicId=5 http://example.com/?topicid=9""".split()
URLS += [b"/%E7%89%9B%2Fa%20b%25%0A", b"/site.CSS?v=1", b"/logo%2Epng", b"/a.js/page"]
DEBRIS = [b"#Version: 1.0", b"# rotated", b"\0" * 70]
IMPOSSIBLE_TIMES = b"2013-02-30 10:00:00|2013-07-21 24:00:00|2013-07-21 09:60:01|2013-13-01|soon|0".split(
    b"|"
)


def line(fields=36, separator=b"\x01", **values):
    """A good line with no line end. `values` replace columns, by name."""
    given = {"id": 1, "url": "http://example.com/", "guid": "g", "session_id": "s", "ip": "116.228.111.18"}
    given |= {"track_time": "2013-07-21 09:30:01", "city_id": 1, **values}
    assert set(given) <= set(COLUMNS)
    cells = [given.get(name, "") for name in COLUMNS] + [""] * fields
    return separator.join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells[:fields])


def dirty_log(seed, lines=500, broken=0.02, **choices):
    """Both exports and every line end. Each job rejects up to `broken` of the lines, or about that."""
    rng = random.Random(seed)
    ends = rng.choice([[b"\n"], [b"\r\n"], [b"\r"], *[[b"\n", b"\r\n", b"\r"]] * 3])
    text = b"".join(
        dirty_line(rng, lines // 4 + 1, broken, **choices) + rng.choice(ends) for _ in range(lines)
    )
    return rng.choice([b"", b"\xef\xbb\xbf"]) + (text if rng.random() < 0.5 else text.rstrip(b"\r\n"))


def dirty_line(rng, visitors=20, broken=0.02, **choices):
    """`choices` holds other values to draw from, by column."""
    if rng.random() < 0.03:
        headers = [HEADER, HEADER.replace(b"\x01", b"\t"), b"t." + HEADER.replace(b"\x01", b"\x01t.")]
        return rng.choice([b"", b"  ", b"\x01" * 40, b"\t" * 40, *headers, *DEBRIS])
    visitor = rng.randrange(visitors)
    values = {
        "id": b"%d" % rng.randrange(10**9),
        "url": rng.choice(URLS) if rng.random() < 0.6 else b"http://example.com/item/%d" % rng.randrange(150),
        "referer": rng.choice(URLS),
        "guid": b"%d" % visitor + b"-F" * (visitor % 90),
        "session_id": b"S%d.%d" % (visitor, rng.randrange(2)),
        "ip": rng.choice(ADDRESSES) if rng.random() < 0.5 else b"%d.%d.7.7" % (visitor % 224, visitor % 251),
        "track_time": _time(rng),
        "city_id": rng.choice([b"1", b"1", b"2", b"10", b"-20", b"237"]),
        "platform": rng.choice([b"Win32", b"iPad", b"Linux armv7l"]),
        "internal_keyword": rng.choice(ODD_TEXT),
        "result_sum": rng.choice([b"0", b"1", b"1.0", b"25", b"-3", b"-"]),
        "user_agent": b"Mozilla/5.0 " * rng.randrange(12),
    }
    values |= {name: rng.choice(each) for name, each in choices.items()}
    for name, value in values.items():
        chance = rng.random()
        if chance < 0.05:
            values[name] = rng.choice(MISSING)
        elif chance < 0.08:
            values[name] = b"  " + value + b" "
        elif chance < 0.12 and name not in ("track_time", "result_sum", "fee"):
            values[name] = rng.choice(ODD_TEXT)
        elif chance < 0.13 and name in ("id", "url"):  # neither a header nor a comment
            values[name] = rng.choice([name.encode(), b"#7"])
    fields, separator = rng.choice([(52, b"\x01"), (52, b"\x01"), (38, b"\x01"), (84, b"\t"), (85, b"\t")])
    if separator == b"\t":
        values = {name: value.replace(b"\t", b" ") for name, value in values.items()}
    if rng.random() < broken / 2:
        fields = rng.choice([1, 2, 13, 14, 18, 35, 36, rng.randint(1, 37)])
    elif rng.random() < broken / 2:
        faults = [
            ("track_time", rng.choice(IMPOSSIBLE_TIMES)),
            ("result_sum", rng.choice([b"1,500", b"many"])),
        ]
        values.update([rng.choice(faults)] if choices else faults)  # a table may name either of two
    return b"\0" * 9 * (rng.random() < 0.01) + line(fields, separator, **values)


def _time(rng):
    parts = (*map(int, rng.choice(DAYS).split("-")), rng.choice([0, 9, 23]), *rng.choices(range(60), k=2))
    usual = "{}-{:02}-{:02} {:02}:{:02}:{:02}"
    form = rng.choice([usual] * 9 + [usual.replace(" ", "T"), "{}/{}/{} {}:{:02}", "{}{:02}{:02}"])
    return form.format(*parts).encode()


def orders(good, bad, others=0, **other_values):
    """Orders with a fee of 10 or one that is no number, among `others` lines that are no orders."""
    lines = [line(order_code="o", fee=10)] * good + [line(order_code="o", fee="$12.50")] * bad
    return b"\n".join([line(**other_values)] * others + lines) + b"\n"


def visit(*times, **values):
    return [line(track_time=time, **values) for time in times]


WRONG_CLOCKS = [
    ["1970-01-01 00:00:00"],
    ["2099-12-31 23:59:59"],
    ["2012-07-21 23:59:45"],
    ["2013-07-23 00:00:34"],  # a day and a second after the visit
    ["1970-01-01 08:00:05", "1970-01-01 08:03:00"],  # it ticks
    ["1969-12-31 23:59:59", "1970-01-01 00:00:07"],
    ["2000-01-01 00:00:00"] * 5,  # it has stopped
    ["0001-01-01 00:00:00", "1970-01-01 00:00:00", "2000-01-01 00:00:00", "9999-12-31 23:59:59"],
]


def visits_with_wrong_clocks(each):
    """`each` visits of 63 seconds over midnight with each kind of stray lines, shuffled."""
    real = ["2013-07-21 23:59:30", "2013-07-21 23:59:50", "2013-07-22 00:00:33"]
    lines = [
        text
        for number, strays in enumerate(WRONG_CLOCKS * each)
        for text in visit(*real, *strays, session_id=number, platform="iPad")
    ]
    random.Random(each).shuffle(lines)
    return b"\n".join(lines) + b"\n"


DIMENSIONS = """url guid ip track_time city_id platform internal_keyword button_position day hour month col37
    path referer_host page_id""".split()  # noqa: SIM905
CONDITIONS = [
    *("platform=Win32", "platform=iPad,Linux armv7l", "platform!=-", "city_id=-20,1,-", "city_id!=1,2"),
    *("internal_keyword=牛奶,a%09b,%C5", "day=2013-07-21", "hour!=2013-07-21 09", "month=2013-07,-"),
    *("path=/", "page_id!=-", "referer_host=example.com,-", "col37=-", "result_sum>=1", "result_sum<25"),
]
PLACE_CONDITIONS = ["country=中国", "province!=上海市", "province=-,+", "city=北京市,上海市"]


def draw_question(rng, places=True):
    """Without `places`, one that needs no IP data."""
    job = rng.choice([job for job in RULES if places or job not in ("province", "etl")])
    by = ",".join(rng.sample(DIMENSIONS + PLACES * places, rng.choice([0, 1, 1, 2, 3])))
    where = rng.sample(CONDITIONS + PLACE_CONDITIONS * places, rng.choice([0, 0, 1, 2]))
    days = [day * (rng.random() < 0.2) for day in sorted(rng.choices(DAYS, k=2))]
    if job == "etl":
        return Question(job, by, tuple(where), *days)
    return Question(job, "none" if rng.random() < 0.1 else by, tuple(where), *days, rng.choice([0, 0, 1, 5]))
