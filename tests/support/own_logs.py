"""Seeded makers of layouts and CSV files, of logs in them, and of questions to ask of those.

A column holds one kind of value. A line has one fault at most, since which of two is named is not promised.
"""

import json
import re
from datetime import datetime
from typing import NamedTuple

from support.logs import ADDRESSES, DAYS, DEBRIS, MISSING, ODD_TEXT, URLS
from support.reference import Question, Rule, has
from support.reference_files import COMBINED, CSV, TRACK, Layout, plain_name, printed

NAMES = {
    "stamp": ["At", "logged on", "日期"],
    "date": ["Date"],
    "clock": ["clock"],
    "who": ["user", "Member-ID"],
    "agent": ["agent"],
    "session": ["sid", "Session Key"],
    "address": ["client_ip", "Remote"],
    "link": ["page"],
    "source": ["came from"],
    "request": ["asked"],
    "shop": ["Shop", "门店"],
    "text": ["note", "isp"],  # a log's own column wins over a derived one
    "number": ["fee", "Units Sold"],
}
YEAR_FIRST = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y/%-m/%-d %-H:%M", "%Y-%m-%d"]
YEAR_LAST = ["%d-%m-%Y %H:%M:%S", "%m/%d/%Y %H:%M", "%-d.%-m.%Y %H:%M", "%-m/%-d/%Y", "%d/%m/%Y"]
SHORT_YEAR = ["%d/%m/%y %H:%M", "%m-%d-%y", "%y-%m-%d %H:%M:%S"]
SERVER_TIME, SPOKEN_TIME = "%d/%b/%Y:%H:%M:%S +0800", "%b %-d, %Y %-I:%M %p"
_VALUES = {
    "agent": [b"curl/8.0", b"Mozilla/5.0 (X11; Linux) [en]", b'say "hi", twice', b"-"],
    "address": ADDRESSES,
    "link": URLS,
    "source": [*URLS, b"-"],
    "request": [*(b"GET %s HTTP/1.1" % url for url in URLS), b"POST /cart", b"-", b"\\x16\\x03"],
    "identity": [b"-", b"-", b"ident"],
    "status": [b"200", b"200", b"304", b"404", b"-"],
    "shop": [b"1", b"2", b"-20", b"north, east", "上海".encode()],
    "text": [*ODD_TEXT, b"two\nlines", b"cr\r\nlf", b"a|b", b'"" x'],
    "number": [b"0", b"1", b"1", b"1.0", b"2,00", b"+7", b"25", b"-3", b"-", b"4000000000"],
}
_CONDITIONS = {
    "status": ["{}=200,-", "{}>=400"],
    "shop": ["{}=1,-20,-", "{}!=north\\, east", "{}=上海,2"],
    "text": ["{}!=-", "{}=牛奶,a%09b,two%0Alines,a\\,b;c,%C5"],
    "number": ["{}>=1", "{}<25", "{}>-3", "{}<=1", "{}!=0,1"],
}
_DERIVED = {
    "time": (["day", "hour", "month"], ["day=2013-07-21", "hour!=2013-07-21 09", "month=2013-07,-"]),
    "url": (["path", "page_id"], ["path!=/", "page_id=-"]),
    "referer": (["referer_host"], ["referer_host=example.com,-"]),
    "address": (["country", "province", "city"], ["country=中国", "province!=上海市"]),
}
_ROLES_NEEDED = {
    "pv": [],
    "daily": ["time"],
    "province": ["address"],
    "pages": ["url"],
    "etl": ["address", "url"],
    "uv": ["visitor"],
    "vv": ["visit", "time"],
    "ip": ["address", "time"],
    "visits": ["visit", "time"],
}


class Log(NamedTuple):
    layout: Layout
    kinds: dict  # of the columns, by name
    time_forms: list  # each file has one of them
    date_format: str = ""
    built_in: str = ""
    values: dict | None = None  # to draw from in place of the usual ones, by kind

    def has(self, role):
        return has(self.layout, role)

    def toml(self):
        layout = self.layout
        keys = {"quoting": layout.quoting, "separator": layout.separator.decode(), "columns": layout.columns}
        keys |= {"min_fields": layout.min_fields, "other_separator": layout.other_separator.decode()}
        keys |= {"max_fields": layout.max_fields}
        keys |= {role: names if names[1:] else names[0] for role, names in layout.roles.items()}
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value]
        words = [f"words.{name} = {json.dumps(word)}" for name, word in layout.words.items()]
        return "\n".join(lines + words)


def draw_log(rng, family):
    """`family` is a built-in layout, a kind of quoting, `long separator`, or `header` for roles over CSV."""
    if family == "track":
        kinds = {"url": "link", "referer": "source", "guid": "who", "session_id": "session", "ip": "address"}
        kinds |= {"track_time": "stamp", "city_id": "shop", "fee": "number", "keyword": "text"}
        return Log(TRACK, kinds, YEAR_FIRST, built_in=family)
    if family == "combined":
        kinds = ["address", "identity", "text", "stamp", "request", "status", "number", "source", "agent"]
        return Log(
            COMBINED, dict(zip(COMBINED.columns[:-2], kinds, strict=True)), [SERVER_TIME], built_in=family
        )
    kinds = ["stamp"] if family == "csv" or rng.random() < 0.7 else ["date", "clock"]
    optional = ["who", "agent", "session", "address", "source", rng.choice(["link", "request"])]
    kinds += ["shop", "text", "number", *(kind for kind in optional if rng.random() < 0.75)]
    names = {kind: rng.choice(NAMES[kind]) for kind in kinds}
    kinds = {name: kind for kind, name in names.items()}
    forms, date_format = _draw_time_forms(rng, family in ("csv", "header"), "clock" in names)
    if family == "csv":
        return Log(CSV, kinds, forms, date_format, family)
    roles, words = _draw_roles(rng, names)
    if family == "header":
        return Log(Layout(roles=roles, words=words, quoting="csv"), kinds, forms, date_format)
    columns, quoting = rng.sample(list(kinds), len(kinds)), family.removesuffix(" quoting")
    separators = {"none": "|;\t\x01~", "csv": ",;\t|", "access-log": " ", "long": ["^A", "||", "<=>", "§"]}
    separator = rng.choice(separators[quoting.removesuffix(" separator")]).encode()
    quoting = "none" if family == "long separator" else quoting
    fewest = rng.choice([None, None, 3, len(columns) - 1])
    other = b"`" * (quoting == "none" and rng.random() < 0.3)
    most = rng.choice([None, None, len(columns) + 1]) if quoting == "none" else None
    layout = Layout(separator, columns, roles, words, quoting, fewest, other, max_fields=most)
    return Log(layout, kinds, forms, date_format)


def _draw_time_forms(rng, files_settle_the_order, has_a_clock):
    def usable(forms):
        return [form for form in forms if not has_a_clock or " %" in form]

    if rng.random() < 0.3:
        form = rng.choice(usable(YEAR_LAST + SHORT_YEAR))
        return [form], form.split()[0].replace("%-", "%")
    named_months = [SERVER_TIME, SPOKEN_TIME] * (not has_a_clock and not files_settle_the_order)
    return usable(YEAR_FIRST + YEAR_LAST * files_settle_the_order + named_months), ""


def _draw_roles(rng, names):
    words = {"verb": [names["request"], 0], "target": [names["request"], 1]} if "request" in names else {}
    names = names | {"link": "target"} if words else names
    choices = {
        "time": [["date", "clock"] if "clock" in names else ["stamp"]],
        "visitor": [["who"], ["address", "agent"], ["who", "shop", "text"]],
        "visit": [["session"], ["who", "session"]],
        "address": [["address"]],
        "url": [["link"]],
        "referer": [["source"]],
        "area": [["shop"], ["shop", "text"], ["nothing"]],
    }
    chosen = {role: rng.choice(options) for role, options in choices.items()}
    roles = {role: [names.get(kind) for kind in kinds] for role, kinds in chosen.items()}
    return {role: columns for role, columns in roles.items() if all(columns)}, words


def draw_file(rng, log, rows, is_bare=False):
    """A bare one has no BOM and no titles."""
    layout, form = log.layout, rng.choice(log.time_forms)
    if layout.is_web:
        return b"".join(_draw_combined_line(rng, log, number == 0) + b"\n" for number in range(rows))
    columns = layout.columns or _draw_header(rng, log)
    separator = layout.separator or rng.choice([b",", b";", b"\t", b"|"])
    header = [_in_any_case(rng, name).encode() for name in columns]
    table = [_draw_row(rng, log, columns, form, is_whole=number == 0) for number in range(rows)]
    # Wherever it stands, one date settles the order of day and month.
    table.insert(rng.randint(1, rows), _draw_row(rng, log, columns, form, True, datetime(2013, 7, 21)))
    for _ in range(rows // 20):
        extra = [[], [b""] * len(columns), *[header] * (layout.quoting != "access-log")]
        table.insert(rng.randint(1, rows), rng.choice(extra))
    if layout.quoting != "access-log" and not is_bare and (not layout.columns or rng.random() < 0.5):
        titles = [[b"Sales, by day"], [], [b"Exported", *[b""] * (len(columns) - 1)]]
        table = [*rng.sample(titles, rng.choice([0, 0, 1, 3])), header, *table]
    end, other = rng.choice([b"\n", b"\r\n", b"\r"]), layout.other_separator or separator
    text = end.join(
        _written(rng, layout, row, other if any(row) and rng.random() < 0.5 else separator) for row in table
    )
    return rng.choice([b"", b"\xef\xbb\xbf" * (not is_bare)]) + text + rng.choice([end, b""])


def _draw_combined_line(rng, log, is_whole):
    if not is_whole and rng.random() < 0.05:
        return rng.choice([b"", *DEBRIS])
    row = _draw_row(rng, log, list(log.kinds), SERVER_TIME, is_whole, faults=["time", "number"])
    row = [re.sub(rb'(["\\])', rb"\\\1", re.sub(rb"[\r\n]", b"_", value.strip())) or b"-" for value in row]
    row[:2] = [b"-" if printed(value) is None else value for value in row[:2]]
    row[5:7] = [b"-" if printed(value) is None else value for value in row[5:7]]
    if not is_whole and rng.random() < 0.04:
        row[5] = rng.choice([b"OK", b"20", b"2000"])
    if rng.random() < 0.3:
        row[0] = rng.choice([b"10.0.0.1", b"127.0.0.1:8080"])
    front = rng.choice(
        [b""] * 3 + [b"WWW.Example.org ", b"example.com:443 ", b"Jul 21 09:30:01 web1 nginx: ", b"\0\0"]
    )
    common = front + b'%s %s %s [%s] "%s" %s %s'.replace(b" ", b" " * rng.choice([1, 1, 1, 2])) % (*row[:7],)
    proxies = b'"%s"' % rng.choice([*ADDRESSES, b"10.0.0.2, 58.213.1.1", b"-"])
    whole = common + b' "%s" "%s"' % (*row[7:],)
    cut = [whole[:-1], common[: common.index(b"] ")]] * (not is_whole)
    return rng.choice([whole, whole + b" " + proxies] * 8 + [whole + b" 0.003", common, *cut])


def _draw_header(rng, log):
    first, *others = log.kinds
    others += ["Remarks"] * rng.randrange(2)
    if log.built_in:  # its time is the first column
        return [first, *rng.sample(others, len(others))]
    return rng.sample([first, *others], len(others) + 1)


def _in_any_case(rng, name):
    return rng.choice([str, str, str.lower, str.upper])(name)


def _draw_row(rng, log, columns, form, is_whole, time=None, faults=("short", "long", "time", "number")):
    fault = "" if is_whole or rng.random() < 0.85 else rng.choice(faults)
    day = rng.choice([*DAYS, "2013-07-08", "2013-08-07"])
    time = time or datetime.fromisoformat(day).replace(hour=rng.choice([0, 9, 23]), minute=rng.randrange(60))
    stamp = time.replace(second=rng.randrange(60)).strftime(form)
    if fault == "time":
        stamp = rng.choice(["soon", datetime(2013, 7, 31).strftime(form).replace("7", "6")])
    date, _, clock = stamp.encode().partition(b" ")
    visitor = rng.randrange(12)
    given = {"stamp": stamp.encode(), "date": date, "clock": clock, "who": b"v%d" % visitor}
    given["session"] = b"s%d" % (visitor % 5 + rng.randrange(2))
    if fault == "number":
        given["number"] = rng.choice([b"1.5.0", b"many", b"1,000"])
    kinds = [log.kinds.get(name) for name in columns]
    values = _VALUES | (log.values or {})
    row = [given[kind] if kind in given else rng.choice(values.get(kind, [b""])) for kind in kinds]
    for number, value in enumerate(row):
        chance = 1 if is_whole or fault or kinds[number] in ("date", "clock") else rng.random()
        row[number] = rng.choice(MISSING) if chance < 0.06 else b" %s  " % value if chance < 0.09 else value
    if fault == "short":
        return row[: rng.randrange(1, len(row))]
    return row + (rng.choice([[b"more"], [b"", b"more"], [b"", b""]]) if fault == "long" else [])


def _written(rng, layout, row, separator):
    if layout.quoting == "csv":
        return separator.join(_csv_cell(rng, value, separator) for value in row)
    row = [re.sub(rb"[\r\n]", b"_", value) for value in row]
    if layout.quoting == "access-log":
        spaces = separator * rng.choice([1, 1, 1, 3])
        unclosed = b' "cut off' * (rng.random() < 0.03)
        return spaces.join(_server_field(rng, value) for value in row) + unclosed if any(row) else b""
    taken = b"|".join(map(re.escape, filter(None, [layout.separator, layout.other_separator])))
    return separator.join(re.sub(taken, b"_", value) for value in row)


def _csv_cell(rng, value, separator):
    if separator in value or re.search(rb'[\r\n]|^ *"', value) or (value.strip() and rng.random() < 0.2):
        return b'"%s"' % value.replace(b'"', b'""')
    return value


def _server_field(rng, value):
    if (re.fullmatch(rb'[^ "[]+', value) or value in ADDRESSES[-2:]) and rng.random() < 0.7:
        return value
    if not re.search(rb"[]\\]", value) and rng.random() < 0.4:
        return b"[%s]" % value
    return b'"%s"' % re.sub(rb'(["\\])', rb"\\\1", value)


def draw_own_question(rng, log, is_bare=False):
    """With names spelled in any case. A bare one is of a built-in job, and needs no IP data and no --top."""
    layout, names = log.layout, {kind: name for name, kind in log.kinds.items()}
    dimensions = [*log.kinds, *layout.words, "col1"]
    dimensions += [role for role, parts in layout.roles.items() if role != "time" or len(parts) == 1]
    conditions = [form.format(names[kind]) for kind in names for form in _CONDITIONS.get(kind, [])]
    for role, (derived, tests) in _DERIVED.items():
        if log.has(role) and not (is_bare and role == "address"):
            dimensions += derived
            conditions += tests
    jobs = [job for job, roles in _ROLES_NEEDED.items() if all(map(log.has, roles))]
    job = rng.choice([job for job in jobs if not (is_bare and job in ("province", "etl"))])
    if not is_bare and rng.random() < 0.5:
        measure = rng.choice([{}, {"total": names["number"]}, {"distinct": rng.choice(dimensions)}])
        job = Rule(needs=tuple(rng.sample(dimensions, rng.choice([0, 0, 1]))), **measure)
    by = _without_repeats(layout, rng.sample(dimensions, rng.choice([0, 1, 1, 2, 3])))
    if job == "uv" and not (by or (layout.columns and not is_bare) or log.has("area")):
        by = ["none"]
    return Question(
        job,
        ",".join(name if name == "none" else _in_any_case(rng, name) for name in by),
        tuple(rng.sample(conditions, rng.choice([0, 0, 1, 2]))),
        *(day * (rng.random() < 0.2) for day in sorted(rng.choices(DAYS, k=2))),
        0 if job == "etl" or is_bare else rng.choice([0, 0, 1, 5]),
        log.date_format,
    )


def _without_repeats(layout, names):
    """--by may name a column once, also through a role."""
    kept, seen = [], set()
    for name in names:
        columns = set(map(plain_name, layout.roles.get(name, [name])))
        if not columns & seen:
            kept.append(name)
            seen |= columns
    return kept
