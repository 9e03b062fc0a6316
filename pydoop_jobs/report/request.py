"""`report`: every table from one scan, with report.json and report.html."""

import json
import os
from contextlib import ExitStack
from typing import Any, BinaryIO

from pydoop_jobs.compiler.planner import plan_jobs
from pydoop_jobs.compiler.reading_options import layout_name
from pydoop_jobs.compiler.stages import Plan
from pydoop_jobs.errors import UsageError
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.mapreduce.keys import PART
from pydoop_jobs.model.filters import printed_day
from pydoop_jobs.model.job import ANY_LAYOUT
from pydoop_jobs.model.options import Options, as_list, refuse_options
from pydoop_jobs.model.result import Result
from pydoop_jobs.output.bodies import Figures
from pydoop_jobs.output.formats import FORMATS
from pydoop_jobs.reading.schema import Expected
from pydoop_jobs.report.labels import LANGUAGES
from pydoop_jobs.report.page import render_page
from pydoop_jobs.report.tables import TABLES
from pydoop_jobs.runner.own_code import OwnCode
from pydoop_jobs.runner.run import Run

Rows = list[dict[str, Any]]
_INPUTS_LISTED = 20


class ReportRequest:
    def __init__(self, stdout: BinaryIO | None) -> None:
        self.stdout, self._code = stdout, OwnCode(may_fork=stdout is not None)

    def prepare(self, options: Options, stack: ExitStack) -> str:
        refuse_options(options, ("by", "top", "per", "measure", "names", "format"), "report")
        if self.stdout and "output" not in options:
            raise UsageError("report needs -o DIR")
        if options.get("lang", "en") not in LANGUAGES:
            raise UsageError(f"--lang can be: {', '.join(LANGUAGES)}")
        self._code.load_dimensions(options, stack)
        return layout_name(ANY_LAYOUT, options)

    def plan(self, expected: Expected, options: Options) -> Plan:
        jobs = [TABLES[name].job() for name in _tables(expected.layouts[0])]
        return plan_jobs("report", jobs, expected, self._code.added_to(options), self._code.script)

    def deliver(self, run: Run) -> Result:
        names = _tables(run.stage.layouts[0])
        report = _report(run, {name: _deliver_table(run, number, name) for number, name in enumerate(names)})
        page, totals = render_page(report, run.options.get("lang", "en")).encode(), report["totals"]
        if PART in run.folders:
            run.write("report.json", [json.dumps(report, ensure_ascii=False, indent=1).encode()])
            run.write("report.html", [page])
            run.publish(PART)
        if run.page:
            run.page.write(page)
        body = None if PART in run.folders else Figures(totals, ("bounce_rate", "mean_visit_seconds"))
        return run.result(list(totals), body, report)


def _tables(layout: Layout) -> list[str]:
    return [name for name, table in TABLES.items() if table.suits(layout)]


def _deliver_table(run: Run, number: int, name: str) -> Rows:
    heading, block = run.stage.questions[number].heading, b"".join(run.blocks(number))
    if PART in run.folders:
        folder = run.folders[PART].staging / name
        folder.storage.make_folder(folder.path)
        run.write(f"{name}/part-r-00000", FORMATS["tsv"].encoder(heading, run.stage.null).encode([block]))
        run.write(f"{name}/_SUCCESS", [])
    return [dict(zip(heading.names, row, strict=True)) for row in heading.rows_of(block)]


def _report(run: Run, tables: dict[str, Rows]) -> dict[str, Any]:
    """A figure that the layout cannot give is null, and such a table is absent."""
    accounts, options = run.accounts, run.options
    visits = tables.get("visit_summary", [{}])[0]
    timed = visits.get("visits")

    standing = [
        each for each in as_list(options.get("standing", [])) if each in accounts.sightings.conditions
    ]

    def total(table: str) -> int | None:
        return next(iter(tables[table][0].values())) if table in tables else None

    def readable(text: str) -> str:
        return os.fsencode(text).decode(errors="replace")

    return {
        "schema": 1,
        "inputs": [readable(file.path) for file in run.inputs.files[:_INPUTS_LISTED]],
        "input_files": len(run.inputs.files),
        "input_bytes": run.inputs.size,
        "filters": {
            "where": list(map(readable, [*as_list(options.get("where", [])), *standing])),
            "from": options.get("from_day") and printed_day(options["from_day"]),
            "to": options.get("to_day") and printed_day(options["to_day"]),
        },
        "timezone": str(options["timezone"]) if "timezone" in options else None,
        "totals": {
            "views": total("views"),
            "visitors": total("visitors"),
            "visits": total("visits_total"),
            "addresses": total("addresses"),
            "timed_visits": timed,
            "visit_views": visits.get("views"),
            "bounces": visits.get("bounces"),
            "seconds": visits.get("seconds"),
            "bounce_rate": visits["bounces"] / timed if timed else None,
            "mean_visit_seconds": visits["seconds"] / timed if timed else None,
        },
        "tables": {name: rows for name, rows in tables.items() if TABLES[name].by != "none"},
        "lines": accounts.lines._asdict(),
        "lines_by_table": {
            name: accounts.lines_of_query(number)._asdict() for number, name in enumerate(tables)
        },
    }
