"""The counting jobs in ClickHouse, which like the other rivals takes the log to be well formed.

Taking whole lines apart with functions is faster than the CSV and JSONEachRow formats.
"""

from collections.abc import Iterable

from chdb.session import Session

from pydoop_jobs.tools.bench.rivals.sql import like, plain_tests
from pydoop_jobs.tools.bench.rivals.workload import (
    AGENT,
    HOSTS,
    IP,
    JSON_KEYS,
    LOGGED_DAY,
    MISSING_WORDS,
    PARAM,
    PLACES_KEPT,
    REFERER,
    STATIC_URL,
    TIME_LENGTHS,
    URL,
    Breakdown,
    Condition,
    Figure,
    Workload,
    perform,
)

# Small blocks stay in the processor's cache. One thread cuts the lines, and all of them take those apart.
_SETTINGS = "input_format_parallel_parsing = 0, max_block_size = 2048"


def run(work: Workload) -> None:
    [table] = work.tables
    with Session() as session, open(work.part_file(table), "wb") as part:
        part.write(session.query(_query(work, table), "TabSeparatedRaw").bytes())


def _query(work: Workload, table: Breakdown) -> str:
    views = _page_requests(work) if work.web_layout else _track_views(work)
    if work.place_columns:
        # Faster than a hash join on blocks of addresses, and than a range dictionary.
        views = f"""(SELECT * FROM (SELECT *, 0 AS same, toIPv4OrDefault({IP})::UInt32 AS number FROM {views})
            AS views ASOF JOIN (SELECT *, 0 AS same FROM file({_text(work.ranges + ".arrow")})) AS ranges
            ON views.same = ranges.same AND number >= first)"""
    keys = [_blank_if_missing(name) if name[3:].isdigit() else name for name in table.by]
    if table.marks_no_address and not work.web_layout:
        keys = [f"if({_is_there(IP)}, province, '+')"]
    columns = [f"{key} AS key{number}" for number, key in enumerate(keys)]
    columns += [f"{_figure(one)} AS figure{number}" for number, one in enumerate(work.figures(table))]
    tests = [_holds(one) for one in work.conditions if not _is_early(one)]
    tests += map(_is_there, work.required(table))
    groups = f"SELECT {', '.join(columns)} FROM {views} WHERE {_all(tests)} GROUP BY ALL"

    printed = [_printed(work, name, f"key{number}") for number, name in enumerate(table.by)] or ["'count'"]
    printed += [f"ifNull(toString(figure{number}), '-')" for number in range(len(work.figures(table)))]
    return f"SELECT {', '.join(printed)} FROM ({groups}) SETTINGS {_SETTINGS}"


def _text(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _all(tests: Iterable[str]) -> str:
    return " AND ".join(tests) or "1"


def _lines(work: Workload) -> str:
    return f"file([{', '.join(map(_text, work.files))}], LineAsString)"


def _page_requests(work: Workload) -> str:
    if work.web_layout == "json":
        values = {name: f"simpleJSONExtractString(line, '{key}')" for name, key in JSON_KEYS.items()}
        values["day"] = f"left({values['time']}, 10)"
    else:
        fields = "splitByChar('\"', line, 6)"
        values = {
            IP: "substringIndex(line, ' ', 1)",
            AGENT: f"{fields}[6]",
            URL: f"splitByChar(' ', {fields}[2], 2)[2]",
            "day": f"substring({fields}[1], -28, 11)",
        }
    columns = ", ".join(f"{values[name]} AS {name}" for name in work.web_columns)
    return f"""(SELECT {columns} FROM {_lines(work)}
        WHERE ({values[URL]} AS url) != '' AND NOT multiMatchAny(url, ['{STATIC_URL}'])
        {"GROUP BY ALL" * work.scans_visitors})"""


def _is_early(condition: Condition) -> bool:
    """Whether it is tested before the rest of the line is cut."""
    return condition.column in (URL, REFERER)


def _track_views(work: Workload) -> str:
    def cut(lines: str, names: Iterable[str]) -> str:
        numbers = sorted({int(name[3:]) for name in names})
        fields = f"splitByChar({_text(work.separator)}, line, {max(numbers, default=0) + 1})"
        return f"(SELECT line{''.join(f', {fields}[{n + 1}] AS col{n}' for n in numbers)} FROM {lines})"

    early = list(filter(_is_early, work.conditions))
    tests = [f"position(line, {_text(work.needle)}) > 0"] * bool(work.needle)
    tests += [f"splitByChar({_text(work.separator)}, line, 2)[2] != 'url'"] * work.has_header
    lines = cut(_lines(work), (one.column for one in early))
    lines = f"(SELECT line FROM {lines} WHERE {_all([*tests, *map(_holds, early)])})"

    derived = {name: f"left({work.time}, {length})" for name, length in TIME_LENGTHS.items()}
    derived["week"] = f"toMonday(toDateOrZero({derived['day']}))"
    derived["path"] = f"if({_is_there(URL)}, if(path({URL}) = '', '/', path({URL})), '')"
    derived["page_id"] = f"extract({URL}, 'topicId=([0-9]+)')"
    derived |= {name: f"lower(domain({column}))" for name, column in HOSTS.items()}
    for name in work.parameters:
        derived[PARAM + name] = f"decodeURLFormComponent(extractURLParameter({URL}, '{name}'))"
    extra = "".join(f", {derived[name]} AS {name}" for name in work.dimensions & derived.keys())
    return f"(SELECT *{extra} FROM {cut(lines, work.fields)})"


def _is_there(column: str) -> str:
    words = ["", *MISSING_WORDS] if column[3:].isdigit() else ["", "-"]
    return _all(f"{column} != {_text(word)}" for word in words) if column != "week" else "toUInt16(week) > 0"


def _blank_if_missing(column: str) -> str:
    return f"if({_is_there(column)}, {column}, '')"


def _number(column: str) -> str:
    return f"toDecimal64OrNull({column}, {PLACES_KEPT})"


def _holds(condition: Condition) -> str:
    column = condition.column
    tests = plain_tests(condition, _text, _number(column))
    tests += [f"{column} LIKE {_text(like(pieces))}" for pieces in condition.wildcards]
    tests += [
        f"toIPv4OrDefault({column})::UInt32 BETWEEN {first} AND {last}" for first, last in condition.networks
    ]
    if condition.regex:
        tests.append(f"match({column}, {_text(condition.regex)})")  # faster than Vectorscan, for one pattern
    found = " OR ".join(tests) or "0"
    there = _is_there(column)
    either = f"{found} OR NOT ({there})" if condition.takes_missing else f"({found}) AND {there}"
    return f"({'NOT' * condition.is_negated} ({either}))"


def _figure(figure: Figure) -> str:
    column = figure.column
    if figure.function == "count":
        return "count()"
    if figure.function == "distinct":
        return f"uniqExactIf({column}, {_all(map(_is_there, [column, *[URL] * figure.needs_url]))})"
    number = _number(column)
    if figure.function == "avg":  # its own is a float
        return f"roundBankers(sum({number})::Nullable(Decimal128(18)) / nullIf(count({number}), 0), 6)"
    return f"{figure.function}({number})"


def _printed(work: Workload, dimension: str, key: str) -> str:
    """Respelled after grouping, when few are left."""
    if dimension == "week":
        return f"if(toUInt16({key}) > 0, formatDateTime({key}, '%G-W%V'), '-')"
    if dimension == "day" and work.respells_day:
        return f"toDate(parseDateTime({key}, '{LOGGED_DAY}'))"
    value = f"decodeURLComponent({key})" if dimension == "path" else key
    return f"coalesce(nullIf({value}, ''), '-')"


if __name__ == "__main__":
    perform(run)
