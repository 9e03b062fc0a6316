"""The report's tables. Each is a built-in job with other options."""

from typing import NamedTuple

from pydoop_jobs.compiler.vocabulary import has
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.model.catalog import JOBS
from pydoop_jobs.model.job import Job
from pydoop_jobs.model.names import as_name, role

RANKED = 100


class ReportTable(NamedTuple):
    job_name: str
    by: str = "none"
    top: int = 0

    def job(self) -> Job:
        return JOBS[self.job_name]._replace(by=[] if self.by == "none" else [role(self.by)], top=self.top)

    def suits(self, layout: Layout) -> bool:
        job = self.job()
        inputs = (name for measure in job.measures for name, _ in measure.inputs)
        names = map(as_name, (*job.by, *job.requires, *inputs))
        return all(name.is_optional or has(layout, name.text) for name in names)

    def command(self) -> list[str]:
        """The arguments of the single job that gives the same lines."""
        return [self.job_name, "--by", self.by, *(["--top", str(self.top)] if self.top else [])]


TABLES = {
    "views": ReportTable("pv"),
    "visitors": ReportTable("uv"),
    "visits_total": ReportTable("vv"),
    "addresses": ReportTable("ip"),
    "visit_summary": ReportTable("visits"),
    "views_by_day": ReportTable("pv", "day"),
    "visitors_by_day": ReportTable("uv", "day"),
    "visits_by_day": ReportTable("visits", "day"),
    "views_by_hour": ReportTable("pv", "hour"),
    "visitors_by_hour": ReportTable("uv", "hour"),
    "provinces": ReportTable("province", "province", RANKED),
    "cities": ReportTable("uv", "city", RANKED),
    "pages": ReportTable("pv", "path", RANKED),
    "referers": ReportTable("pv", "referer_host", RANKED),
    "search_words": ReportTable("pv", "internal_keyword", RANKED),
    "platforms": ReportTable("pv", "platform", RANKED),
}
