"""What a job must answer, worked out a line at a time in plain Python.

It shares nothing with the product but the IP range table, which tests/ipdata checks against ip2region's own,
and the libraries that read user agents.
"""

import operator
import re
from collections import defaultdict
from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import NamedTuple

from support import reference_conditions as conditions
from support.own_dimensions import FUNCTIONS, SOURCES
from support.reference_files import COLUMNS as COLUMNS
from support.reference_files import TRACK, Misshapen, plain_name, printed, read
from support.reference_numbers import figure, number
from support.reference_times import moment
from support.reference_web import client, is_page, parameter, path, request

PLACES = ["country", "province", "city", "isp"]
AGENTS = ["browser", "os", "device"]
PERIODS = {"time": 19, "hour": 13, "day": 10, "month": 7}
MADE_FROM = {
    **dict.fromkeys([*PERIODS, "week"], "time"),
    **dict.fromkeys(AGENTS, "user_agent"),
    **{function.__name__: source for function, source in SOURCES.items()},
    "host": "url",
    **dict.fromkeys([*PLACES, "client_address"], "address"),
    "path": "url",
    "page_id": "url",
    "referer_host": "referer",
}


class Rule(NamedTuple):
    """A built-in job, or a declared one. It counts lines unless it has a `distinct` or a `total`."""

    fields: int = 0  # in the track log
    by: str = "none"
    needs: tuple = ()
    distinct: str = ""
    total: str = ""
    fold: str = "sum"  # what is made of the numbers in `total`


RULES = {
    "pv": Rule(2),
    "province": Rule(14, "province"),
    "pages": Rule(2, "page_id"),
    "etl": Rule(14, "address,url,page_id,country,province,city"),
    "uv": Rule(36, "area", ("url",), "visitor"),
    "vv": Rule(36, "day", ("url",), "visit"),
    "ip": Rule(36, "day", ("url",), "client_address"),
    "daily": Rule(2, "day", ("time",)),
    "visits": Rule(36, "day", ("url", "time"), "visit"),
}


class Question(NamedTuple):
    job: str | Rule
    by: str = ""
    where: tuple = ()
    from_day: str = ""
    to_day: str = ""
    top: int = 0
    date_format: str = ""
    measure: str = ""  # of `table`
    per: str = ""

    @property
    def rule(self):
        return Rule() if self.job == "table" else RULES.get(self.job, self.job)

    @property
    def rules(self):
        """One for each measure."""
        if self.job != "table":
            return [self.rule]
        return [_rule_of(*text.rstrip(")").split("(")) for text in (self.measure or "pv,uv").split(",")]

    def options(self):
        """For `pydoop_jobs.run`."""
        return {name: value for name, value in self._asdict().items() if value and name != "job"}

    def arguments(self):
        """For the command line."""
        flags = [("by", self.by), ("from", self.from_day), ("to", self.to_day), ("top", self.top)]
        flags += [("measure", self.measure), ("per", self.per)]
        flags += [("date-format", self.date_format), *(("where", condition) for condition in self.where)]
        return [self.job, *(f"--{flag}={value}" for flag, value in flags if value)]


def _rule_of(measure, name=""):
    if not name:
        return RULES[measure]
    return Rule(distinct=name) if measure == "distinct" else Rule(total=name, fold=measure)


class Answer(NamedTuple):
    rows: list  # the result's lines, without their ends
    lines: dict  # as under "lines" in --summary


class RejectedError(Exception):
    pass


def answer(question, *files, layout=TRACK):
    """`question` is a Question or a job's name; each file is the uncompressed bytes of a log."""
    question = Question(question) if isinstance(question, str) else question
    lines = {"read": 0, "counted": 0, "filtered": 0, "blank_or_header": 0, "rejected": {}}
    counted, rules = [], question.rules
    for file in files:
        its_layout, rows = read_with_dates(file, layout, question.date_format)
        judges = [_Judge(question, rule, its_layout) for rule in rules]
        for values in rows:
            lines["read"] += 1
            if not values:
                lines["blank_or_header"] += 1
                continue
            view = View(values, question.job, its_layout)
            verdicts = [judge.verdict(view) for judge in judges]
            if reasons := [verdict for verdict in verdicts if verdict not in ("counted", "filtered")]:
                lines["rejected"][reasons[0]] = lines["rejected"].get(reasons[0], 0) + 1
            else:
                lines["counted" if "counted" in verdicts else "filtered"] += 1
            for place, verdict in enumerate(verdicts):
                if verdict == "counted":
                    key = "\t".join(view[name] or "-" for name in judges[place].by) or "count"
                    counted.append((key, place, view))
    if question.job == "etl":
        return Answer([key for key, *_ in counted], lines)
    by = grouping(question, layout)
    groups = {key: [[] for _ in rules] for key, *_ in (counted if by else [["count"]])}
    for key, place, view in counted:
        groups[key][place].append(view)
    rows = [
        (key, *(each for pair in zip(groups[key], rules, strict=True) for each in _figures(*pair, question)))
        for key in sorted(groups, key=str.encode)
    ]
    if question.top:
        per = grouping(question._replace(by=question.per or "none"), layout)
        rows = _largest(rows, question.top, [list(map(_known_as, by)).index(_known_as(name)) for name in per])
    return Answer(["\t".join([key, *map(figure, figures)]) for key, *figures in rows], lines)


def _largest(rows, top, per):
    """`per` holds places in the key."""
    within = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row[1] is None, -(row[1] or 0))):
        within["".join(row[0].split("\t")[place] + "\t" for place in per).encode()].append(row)
    return [row for each in sorted(within) for row in within[each][:top]]


def _known_as(name):
    return name if name.startswith("param:") else plain_name(name)


def read_with_dates(file, layout, date_format):
    layout, rows = read(file, layout)
    order = "".join(re.findall("[dmy]", date_format.lower()))
    if not order and layout.from_header and has(layout, "time"):
        place = field_numbers(layout, "time")[0]
        order = date_order(row[place] or "" for row in rows if row and place < len(row))
    return replace(layout, date_order=order), rows


def records(file):
    """Each track-log line's values, or None for a blank line, a header, or a title above the header."""
    return read(file, TRACK)[1]


def split(line):
    return [printed(field) for field in TRACK.fields(line.lstrip(b"\0"))]


def has(layout, name):
    return name in (*layout.roles, *layout.words, *layout.numbers)


def grouping(question, layout):
    names = [name for name in (question.by or question.rule.by).split(",") if name != "none"]
    if names == ["area"] and not has(layout, "area"):
        return ["city"] * has(layout, "address")
    roles = {role: parts for role, parts in layout.roles.items() if len(parts) > 1}
    return [part for name in names for part in roles.get(plain_name(name), [name])]


def field_numbers(layout, name):
    """Of the fields that a dimension is made from."""
    name = "url" if name.startswith("param:") else plain_name(name)
    if name in layout.roles:
        return [place for part in layout.roles[name] for place in field_numbers(layout, part)]
    if name in layout.words:
        return field_numbers(layout, layout.words[name][0])
    if name in layout.numbers:
        return [layout.numbers[name]]
    return field_numbers(layout, MADE_FROM[name]) if name in MADE_FROM else [int(name.removeprefix("col"))]


def derived(layout, name):
    """The dimension that a name stands for, or "" if it is read as logged."""
    name = plain_name(name)
    if name == "time" or (name != "col0" and [name] == list(map(plain_name, layout.roles.get("time", [])))):
        return "time"
    return name if name in MADE_FROM and (not has(layout, name) or (layout.is_web and name == "host")) else ""


def is_address(layout, name):
    return plain_name(name) in (
        "address",
        *map(plain_name, layout.roles.get("address", [])),
    )


class View:
    """One line. `view[name]` is a dimension as it prints, or None where it is missing."""

    def __init__(self, values, job, layout=TRACK):
        self.values, self.job, self.layout = values, job, layout
        self._known = {}

    def __getitem__(self, name):
        if name not in self._known:
            self._known[name] = self._value(name)
        return self._known[name]

    def _value(self, name):
        if name.startswith("param:"):
            return printed(parameter(self.logged("url") or "", name.removeprefix("param:")).encode())
        if not derived(self.layout, name):
            return self.logged(plain_name(name))
        name = derived(self.layout, name)
        if name in PERIODS:
            return (time := self.time()) and str(time)[: PERIODS[name]]
        if name == "week":
            return (time := self.time()) and "{:04}-W{:02}".format(*time.isocalendar())
        if name in FUNCTIONS:
            returned = FUNCTIONS[name](self[MADE_FROM[name]])
            return None if returned is None else printed(str(returned).encode())
        if name == "host" and self.layout.is_web and (logged := self.logged("host")):
            return host(f"//{logged}")
        value = self.logged(MADE_FROM[name])
        if value is None:
            return "+" if name == self.job == "province" else None
        if name in PLACES:
            place = _ranges().lookup(str(client(value)))[PLACES.index(name)]
            return None if place == "-" else place
        if name in AGENTS:
            return _classifier(name)(value)
        if name == "host":  # two slashes start a path here, as they do for `path`
            return None if value.startswith("//") else host(value)
        if name == "client_address":
            return (address := client(value)) and str(address)
        return {"path": path, "page_id": page_id, "referer_host": host}[name](value)

    def logged(self, name):
        layout = self.layout
        if name in layout.roles:
            read = self._as_visitor if name == "visitor" else self.logged
            parts = [read(plain_name(part)) for part in layout.roles[name]]
            return "\t".join(part or "-" for part in parts) if any(parts) else None
        if layout.is_web and name in ("method", "url"):
            return request(self.logged("request"))[name == "url"]
        if layout.is_web and name == "ip":
            return self._client_or_name(self.values[0], self.logged("forwarded_for"))
        if name in layout.words:
            source, place = layout.words[name]
            return dict(enumerate((self.logged(plain_name(source)) or "").split(" "))).get(place) or None
        return self.values[layout.numbers[name] if name in layout.numbers else int(name.removeprefix("col"))]

    def _as_visitor(self, name):
        is_address = name in map(plain_name, self.layout.roles.get("address", []))
        return self._client_or_name(self.logged(name)) if is_address else self.logged(name)

    @staticmethod
    def _client_or_name(peer, forwarded=None):
        address = client(peer, forwarded=forwarded)
        return str(address) if address else peer

    def time(self):
        text = self.logged("time")
        return text and moment(text, self.layout.date_order)


class _Judge:
    """Whether the lines of one file count for one measure."""

    def __init__(self, question, rule, layout):
        self.question, self.by, self.total = question, grouping(question, layout), rule.total
        self.conditions = list(map(conditions.parse, question.where))
        self.needs = [name for name in (*rule.needs, rule.distinct) if name and name != "url"]
        self.needs += ["url"] * (rule.distinct == "url" or ("url" in rule.needs and has(layout, "url")))
        self.days = ["day"] * bool(question.from_day or question.to_day)
        self.always = ["time"] * (layout.quoting == "access-log" and has(layout, "time"))
        asked = [*self.always, *self.by, *self.needs, *self.days, *(name for name, _, _ in self.conditions)]
        used = {place for name in (*asked, rule.total) if name for place in field_numbers(layout, name)}
        of_the_job = rule.fields * (layout.columns == COLUMNS)
        self.fewest = max([of_the_job, layout.fewest_fields, *(place + 1 for place in used)])
        # An unquoted separator shifts every value but the first. It spoils the line for all measures.
        read = [name for each in question.rules for name in (each.distinct, each.total) if name]
        used |= {place for name in read for place in field_numbers(layout, name)}
        can_shift = layout.quoting == "csv" and layout.columns and (not layout.from_header or used - {0})
        self.most = len(layout.columns) if can_shift else layout.max_fields

    def verdict(self, view):
        """`counted`, `filtered`, or why it is rejected."""
        try:
            return self._verdict(view)
        except RejectedError as reason:
            return str(reason)

    def _verdict(self, view):
        if isinstance(view.values, Misshapen):
            raise RejectedError("wrong shape")
        surplus = view.values[self.most :] if self.most else []
        if any(surplus) or (surplus and view.layout.quoting == "none"):
            raise RejectedError("too many fields")
        if len(view.values) < self.fewest:
            raise RejectedError("too few fields")
        # Everything is worked out first, since a rejection comes before any filter.
        values = {name: view[name] for name in (*self.always, *self.by, *self.needs)}
        holds = [values[name] is not None for name in self.needs]
        holds += [self._holds(view, *condition) for condition in self.conditions]
        holds += [is_page(view["url"])] if view.layout.pages_only else []
        first, last = self.question.from_day or "0", self.question.to_day or "9"
        holds += [first <= (view[day] or "") <= last for day in self.days]
        # But a sum answers only for the lines that it would add.
        counts = all(holds) and (not self.total or number_in(view[self.total]) is not None)
        return "counted" if counts else "filtered"

    def _holds(self, view, name, sign, wanted):
        if sign[0] not in "<>":
            reading = "address" if is_address(view.layout, name) else derived(view.layout, name)
            return conditions.holds(view[name], sign, wanted, reading)
        try:
            value = number_in(view[name])
        except RejectedError:
            if plain_name(name) == plain_name(self.total):
                return True  # for the sum to judge
            raise
        compare = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}[sign]
        return value is not None and compare(value, number(wanted))


_FOLDS = {"sum": sum, "min": min, "max": max, "avg": lambda values: round(sum(values) / len(values), 6)}


def _figures(views, rule, question):
    if rule.total:
        values = [number_in(view[rule.total]) for view in views]
        return [_FOLDS[rule.fold](values) if values or question.job != "table" else None]
    if question.job != "visits":
        return [len({view[rule.distinct] for view in views}) if rule.distinct else len(views)]
    visits = defaultdict(list)
    for view in views:
        visits[view[rule.distinct]].append(view.time())
    seconds = sum(map(visit_length, visits.values()))
    return [len(visits), len(views), sum(len(times) == 1 for times in visits.values()), seconds]


def visit_length(times):
    """That of its main stretch, where a pause of over a day starts a new one."""
    stretches = []
    for time in sorted(times):
        if not stretches or time - stretches[-1][-1] > timedelta(days=1):
            stretches.append([])
        stretches[-1].append(time)
    lasting = [(-len(each), each[-1] - each[0]) for each in stretches if each[-1] > each[0]]
    return int(min(lasting)[1].total_seconds()) if lasting else 0


_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b(.*)", re.ASCII)


def date_order(texts):
    """That of the first date that can be read in one way only."""
    dates = [(int(date[1]), int(date[2])) for date in map(_YEAR_LAST.match, texts) if date]
    return next(("dmy" if first > 12 else "mdy" for first, second in dates if max(first, second) > 12), "")


def number_in(text):
    try:
        return text and number(text)
    except ValueError:
        raise RejectedError("not a number") from None


_URL = re.compile(r"(?:(?:[^/?#]*:)?//([^/?#]*))?([^?#]*)")


def host(url):
    authority = (_URL.match(url)[1] or "").rpartition("@")[2]
    name = authority[1:].split("]")[0] if authority.startswith("[") else authority.split(":")[0]
    return name.encode().lower().decode() or None


def page_id(url):
    found = re.search(r"topicId=([0-9]+)", url)
    return found and found[1]


@cache
def _classifier(kind):
    from pydoop_jobs.agents import classifier, rules_path

    return classifier(kind, rules_path())


@cache
def _ranges():
    from fastparse.ranges import RangeTable
    from pydoop_jobs.ip_table import range_table_path

    return RangeTable(range_table_path())
