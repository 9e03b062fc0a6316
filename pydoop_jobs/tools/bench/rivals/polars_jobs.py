"""The jobs in Polars: a lazy scan with a given schema, and the streaming engine.

It takes the log to be well formed. Values are not trimmed, times are not checked and addresses are plain
IPv4: all that is work that our jobs do and this rival is spared.
"""

from typing import Any
from urllib.parse import unquote

import polars as pl

from pydoop_jobs.tools.bench.rivals.workload import (
    AGENT,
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

# Python 3.10 has only Polars 1, which neither needs nor takes this.
_SINCE_POLARS_2: dict[str, Any] = {} if pl.__version__.startswith("1.") else {"extra_columns": "ignore"}
# Escapes come first, to win over a bare %.
_AS_HEX = {f"%{code:02{case}}": f"{code:02x}" for code in range(256) for case in "xX"}
_AS_HEX |= {chr(code): f"{code:02x}" for code in range(32, 127)} | {"+": "20"}


def run(work: Workload) -> None:
    if work.tables[0].job == "ad-age":
        results = [_ad_age(work)]
    else:
        views = _scan(work)
        if len(work.tables) > 1:
            views = views.select(work.columns()).collect(engine="streaming").lazy()
        results = [_result(work, table, views) for table in work.tables]
    sinks = [
        result.sink_csv(
            work.part_file(table),
            separator="\t",
            include_header=False,
            quote_style="never",
            null_value="-",
            maintain_order=False,
            lazy=True,
        )
        for table, result in zip(work.tables, results, strict=True)
    ]
    pl.collect_all(sinks, engine="streaming")


def _ad_age(work: Workload) -> pl.LazyFrame:
    rows = pl.scan_csv(work.files, glob=False, eol_char=work.line_end)
    return rows.filter(pl.col("Approved_Conversion") >= 1).group_by("age").len()


def _scan(work: Workload) -> pl.LazyFrame:
    views = _page_requests(work) if work.web_layout else _track_views(work)
    views = _with_places(work, views) if work.place_columns else views
    return views.filter(map(_holds, work.conditions)) if work.conditions else views


def _number(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.Decimal(38, PLACES_KEPT), strict=False)


def _holds(condition: Condition) -> pl.Expr:
    value = pl.col(condition.column)
    tests = [_fits(value, pieces) for pieces in condition.wildcards]
    if condition.values:
        tests.append(value.is_in(condition.values))
    if regex := condition.network_regex if condition.networks else condition.regex:
        tests.append(value.str.contains(regex))
    if condition.least:
        tests.append(_number(value) >= _number(pl.lit(condition.least)))
    if condition.greatest:
        tests.append(_number(value) <= _number(pl.lit(condition.greatest)))
    found = pl.any_horizontal(tests or [value == ""]).fill_null(condition.takes_missing)
    return ~found if condition.is_negated else found


def _fits(value: pl.Expr, pieces: list[str]) -> pl.Expr:
    match pieces:
        case ["", inner, ""]:
            return value.str.contains(inner, literal=True)
        case [start, ""]:
            return value.str.starts_with(start)
        case ["", end]:
            return value.str.ends_with(end)
    return value.str.contains(f"^{'.*'.join(map(pl.escape_regex, pieces))}$")


def _fields(work: Workload, separator: str, width: int, missing: list[str] | None) -> pl.LazyFrame:
    return pl.scan_csv(
        work.files,
        glob=False,
        separator=separator,
        eol_char=work.line_end,
        quote_char=None,
        has_header=False,
        skip_lines=int(work.has_header),
        schema={f"col{number}": pl.String for number in range(width)},
        null_values=missing,
        truncate_ragged_lines=True,
        missing_columns="insert",
        **_SINCE_POLARS_2,
    )


def _page_requests(work: Workload) -> pl.LazyFrame:
    if work.web_layout == "json":
        lines = pl.scan_ndjson(work.unglobbed_files, schema=dict.fromkeys(JSON_KEYS.values(), pl.String))
        values = {name: pl.col(key) for name, key in JSON_KEYS.items()}
        values["day"] = values["time"].str.head(10)
    else:
        lines = _fields(work, '"', 6, None)  # faster than quoted fields
        values = {
            IP: _before(pl.col("col0"), " "),
            AGENT: pl.col("col5"),
            URL: _piece(pl.col("col1"), " ", 1),
            "day": pl.col("col0").str.slice(-28, 11),
        }
    values[AGENT] = values[AGENT].cast(pl.Categorical)  # there are few, and they are long
    pages = (
        lines.with_columns(url=values[URL])
        .filter(pl.col("url") != "", ~pl.col("url").str.contains(STATIC_URL))
        .select(**{name: values[name] for name in work.web_columns})
    )
    return pages.unique() if work.scans_visitors else pages


def _track_views(work: Workload) -> pl.LazyFrame:
    views = _fields(work, work.separator, work.width, MISSING_WORDS)
    derived = {name: pl.col(work.time).str.head(length) for name, length in TIME_LENGTHS.items()}
    # Splitting is faster than one regular expression.
    after_host = _piece(_before(_before(pl.col(URL), "?"), "#"), "/", 3, rest=True).fill_null("")
    derived["path"] = pl.when(pl.col(URL).is_not_null()).then("/" + after_host)
    for name, column in HOSTS.items():
        derived[name] = _before(_before(_piece(pl.col(column), "/", 2), "?"), ":").str.to_lowercase()
    derived["week"] = derived["day"].str.to_date("%Y-%m-%d", strict=False).dt.truncate("1w")
    for name in work.parameters:
        # Polars cannot decode a URL. Going by way of hex is faster than calling Python.
        spelled = pl.col(URL).str.extract(f"[?&]{name}=([^&#]+)").str.replace_many(_AS_HEX, leftmost=True)
        derived[PARAM + name] = spelled.str.decode("hex", strict=False).cast(pl.String)
    derived["page_id"] = pl.col(URL).str.extract("topicId=([0-9]+)")
    return views.with_columns(**{name: derived[name] for name in work.dimensions & derived.keys()})


def _piece(text: pl.Expr, separator: str, index: int, rest: bool = False) -> pl.Expr:
    return text.str.splitn(separator, index + (1 if rest else 2)).struct[index]


def _before(text: pl.Expr, separator: str) -> pl.Expr:
    return _piece(text, separator, 0)


def _decoded(paths: pl.Series) -> pl.Series:
    """Polars has no function for it."""
    escaped = paths.filter(paths.str.contains("%", literal=True))
    return paths.replace({path: unquote(path) for path in escaped})


def _with_places(work: Workload, views: pl.LazyFrame) -> pl.LazyFrame:
    """A binary search, which needs no sorted input and so beats join_asof."""
    ranges = pl.read_ipc(f"{work.ranges}.arrow")
    octets = [pl.col(f"field_{index}").cast(pl.UInt32, strict=False) for index in range(4)]
    number = (((octets[0] * 256 + octets[1]) * 256 + octets[2]) * 256 + octets[3]).fill_null(0)
    return (
        views.with_columns(pl.col(IP).str.split_exact(".", 3).struct.unnest())
        .with_columns(range=pl.lit(ranges["first"]).search_sorted(number, side="right") - 1)
        .with_columns(pl.lit(ranges[name]).gather(pl.col("range")).alias(name) for name in work.place_columns)
    )


def _figure(figure: Figure) -> pl.Expr:
    if figure.function == "count":
        return pl.len()
    value = pl.col(figure.column)
    if figure.function == "distinct":
        return (
            (value.filter(pl.col(URL).is_not_null()) if figure.needs_url else value).drop_nulls().n_unique()
        )
    number = _number(value)
    count = pl.when(number.count() > 0).then(number.count())
    exact = {
        "sum": pl.when(number.count() > 0).then(number.sum()),
        "avg": (number.sum().cast(pl.Decimal(38, 18)) / count).round(6, "half_to_even"),  # its own is a float
        "min": number.min(),
        "max": number.max(),
    }[figure.function]
    return exact.cast(pl.String).str.replace("[.]?0*$", "")


def _result(work: Workload, table: Breakdown, views: pl.LazyFrame) -> pl.LazyFrame:
    if table.job == "etl":
        return views.select(ETL_COLUMNS)
    for name in work.required(table):
        views = views.filter(pl.col(name).is_not_null())
    if table.marks_no_address:
        views = views.with_columns(
            province=pl.when(pl.col(IP).is_null()).then(pl.lit("+")).otherwise("province")
        )

    if table.job == "visits":
        time = pl.col(work.time).str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms", strict=False)
        views = (
            views.with_columns(second=time.dt.epoch("s"))
            .group_by(*dict.fromkeys([*table.by, SESSION]))
            .agg(views=pl.len(), seconds=pl.max("second") - pl.min("second"))
        )
        measures = [
            pl.len(),
            pl.sum("views"),
            (pl.col("views") == 1).sum().alias("bounces"),
            pl.sum("seconds"),
        ]
    elif table.figures:
        measures = [_figure(one).alias(f"figure{number}") for number, one in enumerate(table.figures)]
    elif counted := work.distinct(table):
        measures = [pl.col(counted).n_unique().alias("len")]
    else:
        measures = [pl.len()]

    if not table.by:
        return views.select(measures).select(pl.lit("count"), pl.all())
    result = views.group_by(table.by).agg(measures)
    if work.respells_day:
        result = result.with_columns(pl.col("day").str.to_date(LOGGED_DAY))
    if "week" in table.by:
        result = result.with_columns(pl.col("week").dt.strftime("%G-W%V"))
    if "path" in table.by:  # once a group, as a well-formed log spells a path in one way
        result = result.with_columns(pl.col("path").map_batches(_decoded, pl.String))
    if table.top:
        keys = [pl.col(name).fill_null("-") for name in table.by]
        return result.top_k(table.top, by=["len", *keys], reverse=[False] + [True] * len(keys))
    return result


if __name__ == "__main__":
    perform(run)
