"""The jobs in DuckDB: read_csv or read_ndjson with a given schema and no sniffing, and no order kept.

Like the Polars rival, it takes the log to be well formed.
"""

from collections.abc import Iterable

import duckdb

from pydoop_jobs.tools.bench.rivals.sql import like, plain_tests
from pydoop_jobs.tools.bench.rivals.workload import (
    AGENT,
    BLOCK_BITS,
    ETL_COLUMNS,
    HOSTS,
    IP,
    JSON_KEYS,
    LOGGED_DAY,
    MISSING_WORDS,
    PARAM,
    PLACES_KEPT,
    SESSION,
    STATIC_URL,
    TIME_LENGTHS,
    URL,
    Breakdown,
    Condition,
    Figure,
    Workload,
    perform,
)


def run(work: Workload) -> None:
    database = duckdb.connect(
        config={"preserve_insertion_order": False, "temp_directory": f"{work.output}/_spill"}
    )
    views = _scan(work)
    if len(work.tables) > 1:
        database.execute(f"CREATE TEMP TABLE views AS SELECT {', '.join(work.columns())} FROM {views}")
        views = "views"
    for table in work.tables:
        options = "FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '', ESCAPE '', NULLSTR '-'"
        database.execute(f"COPY ({_query(work, table, views)}) TO {_text(work.part_file(table))} ({options})")


# Literals, since passing parameters makes DuckDB import other libraries.
def _text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def _list(values: list[str]) -> str:
    return f"[{', '.join(map(_text, values))}]"


def _files(work: Workload) -> str:
    return _list(work.unglobbed_files)


def _scan(work: Workload) -> str:
    if work.tables[0].job == "ad-age":
        return f"read_csv({_files(work)}, header = true, delim = ',')"
    views = _page_requests(work) if work.web_layout else _track_views(work)
    views = _with_places(work, views) if work.place_columns else views
    return f"(FROM {views} WHERE {' AND '.join(map(_holds, work.conditions))})" if work.conditions else views


def _number(column: str) -> str:
    return f"try_cast({column} AS DECIMAL(18, {PLACES_KEPT}))"


def _holds(condition: Condition) -> str:
    column = condition.column
    tests = plain_tests(condition, _text, _number(column))
    for pattern in map(like, condition.wildcards):
        tests.append(f"{column} LIKE {_text(pattern)}" + " ESCAPE '\\'" * ("\\" in pattern))
    if regex := condition.network_regex if condition.networks else condition.regex:
        tests.append(f"regexp_matches({column}, {_text(regex)})")
    found = " OR ".join(tests + [f"{column} IS NULL"] * condition.takes_missing)
    return f"({found}) IS NOT TRUE" if condition.is_negated else f"({found})"


def _schema(names: Iterable[str]) -> str:
    return "{" + ", ".join(f"{name}: 'VARCHAR'" for name in names) + "}"


def _fields(work: Workload, separator: str, width: int, missing: list[str]) -> str:
    columns = _schema(f"col{number}" for number in range(width))
    return f"""read_csv({_files(work)}, delim = {_text(separator)}, quote = '', escape = '',
        header = {work.has_header}, auto_detect = false, columns = {columns},
        nullstr = {_list(["", *missing])}, strict_mode = false, null_padding = true)"""


def _page_requests(work: Workload) -> str:
    if work.web_layout == "json":
        lines = f"read_ndjson({_files(work)}, columns = {_schema(JSON_KEYS.values())})"
        values = JSON_KEYS | {"day": f"left({JSON_KEYS['time']}, 10)"}
    else:
        lines = _fields(work, '"', 6, [])  # as fast as quoted fields, and takes spaces in a user's name
        values = {
            IP: "split_part(col0, ' ', 1)",
            AGENT: "col5",
            URL: "split_part(col1, ' ', 2)",
            "day": "col0[-28:-18]",
        }
    columns = ", ".join(f"{values[name]} AS {name}" for name in work.web_columns)
    return f"""(SELECT {"DISTINCT" * work.scans_visitors} {columns} FROM {lines}
        WHERE {values[URL]} != '' AND NOT regexp_matches({values[URL]}, '{STATIC_URL}'))"""


def _track_views(work: Workload) -> str:
    views = _fields(work, work.separator, work.width, MISSING_WORDS)
    if work.needle and work.fields == {URL}:  # faster: only a line that may match is cut
        lines = _fields(work, "\x02", 1, [])
        url = f"split_part(col0, {_text(work.separator)}, 2)"
        views = f"(SELECT {url} AS {URL} FROM {lines} WHERE contains(col0, {_text(work.needle)}))"
    derived = {name: f"left({work.time}, {length})" for name, length in TIME_LENGTHS.items()}
    # Splitting is faster than one regular expression.
    derived["path"] = (
        "CASE strpos(address, '/') WHEN 0 THEN '/' ELSE substr(address, strpos(address, '/')) END"
    )
    for name, column in HOSTS.items():
        host = f"split_part(split_part(split_part({column}, '/', 3), '?', 1), ':', 1)"
        derived[name] = f"nullif(lower({host}), '')"
    derived["week"] = f"date_trunc('week', try_cast({work.time} AS DATE))"
    for name in work.parameters:
        value = f"url_decode(replace(regexp_extract({URL}, '[?&]{name}=([^&#]*)', 1), '+', ' '))"
        derived[PARAM + name] = f"CASE WHEN contains({URL}, '{name}=') THEN nullif({value}, '') END"
    topic = f"nullif(regexp_extract({URL}, 'topicId=([0-9]+)', 1), '')"
    derived["page_id"] = f"CASE WHEN contains({URL}, 'topicId=') THEN {topic} END"
    if "path" in work.dimensions:
        address = f"split_part(split_part(split_part({URL}, '?', 1), '#', 1), '://', 2)"
        views = f"(SELECT *, {address} AS address FROM {views})"
    extra = "".join(f", {derived[name]} AS {name}" for name in work.dimensions & derived.keys())
    return f"(SELECT *{extra} FROM {views})"


def _with_places(work: Workload, views: str) -> str:
    """A hash join on the address's block, which needs no sort and so beats ASOF JOIN."""
    ranges = _text(f"{work.ranges}.parquet")
    number = " + ".join(f"try_cast(octets[{4 - index}] AS BIGINT) * {256**index}" for index in range(4))
    numbered = f"""(SELECT *, greatest(0, least({2**32 - 1}, coalesce({number}, 0))) AS number
        FROM (SELECT *, string_split({IP}, '.') AS octets FROM {views}))"""
    return f"""(SELECT * FROM {numbered} JOIN read_parquet({ranges})
        ON block = number >> {BLOCK_BITS} AND number BETWEEN first AND last)"""


def _figure(figure: Figure) -> str:
    column = figure.column
    if figure.function == "count":
        return "count(*)"
    if figure.function == "distinct":  # CASE is faster than FILTER
        value = f"CASE WHEN {URL} IS NOT NULL THEN {column} END" if figure.needs_url else column
        return f"count(DISTINCT {value})"
    number = _number(column)
    exact = f"{figure.function}({number})"
    if figure.function == "avg":  # its own is a float, as is any quotient but that of whole numbers
        total, count = f"(sum({number}) * 1000000)::HUGEINT", f"count({number})"
        raised = f"(2 * abs({total}) + {count})"
        half_to_even = f"{raised} // (2 * {count}) - ({raised} % (4 * {count}) = 2 * {count})::INT"
        exact = f"(sign({total}) * ({half_to_even}))::DECIMAL(30, 0) * 0.000001"
    return f"regexp_replace(({exact})::VARCHAR, '[.]?0*$', '')"


def _query(work: Workload, table: Breakdown, views: str) -> str:
    if table.job == "ad-age":
        return f"SELECT age, count(*) FROM {views} WHERE Approved_Conversion >= 1 GROUP BY age"
    if table.job == "etl":
        return f"SELECT {', '.join(ETL_COLUMNS)} FROM {views}"
    source = f"{views} WHERE {' AND '.join(f'{name} IS NOT NULL' for name in work.required(table)) or 'true'}"
    keys = ", ".join(table.by) or "'count'"
    if table.marks_no_address:
        keys = f"CASE WHEN {IP} IS NULL THEN '+' ELSE province END"

    if table.job == "visits":
        second = f"epoch(try_cast({work.time} AS TIMESTAMP))::BIGINT"
        visit = ", ".join(dict.fromkeys([*table.by, SESSION]))
        length = f"max({second}) - min({second})"
        source = f"(SELECT {visit}, count(*) AS n, {length} AS length FROM {source} GROUP BY ALL)"
        measures = "count(*) AS measure, sum(n), count_if(n = 1), sum(length)"
    else:
        measures = ", ".join(map(_figure, work.figures(table))) + " AS measure"

    query = f"SELECT {keys}, {measures} FROM {source} GROUP BY ALL"
    if work.respells_day:
        query = f"SELECT * REPLACE (strptime(day, '{LOGGED_DAY}')::DATE AS day) FROM ({query})"
    if "week" in table.by:
        query = f"SELECT * REPLACE (strftime(week, '%G-W%V') AS week) FROM ({query})"
    if "path" in table.by:  # once a group, as a well-formed log spells a path in one way
        query = f"SELECT * REPLACE (coalesce(try(url_decode(path)), path) AS path) FROM ({query})"
    if table.top:
        ties = ", ".join(f"coalesce(#{number}, '-')" for number in range(1, len(table.by) + 1))
        return f"SELECT * FROM ({query}) ORDER BY measure DESC, {ties} LIMIT {table.top}"
    return query


if __name__ == "__main__":
    perform(run)
