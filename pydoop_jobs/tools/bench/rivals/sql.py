"""What DuckDB's and ClickHouse's SQL spell alike."""

import re
from collections.abc import Callable

from pydoop_jobs.tools.bench.rivals.workload import Condition


def like(pieces: list[str]) -> str:
    return "%".join(re.sub(r"[\\%_]", r"\\\g<0>", piece) for piece in pieces)


def plain_tests(condition: Condition, text: Callable[[str], str], number: str) -> list[str]:
    """Those of values and of bounds, given how to spell a text and the column as a decimal."""
    bounds = [
        f"{number} {operator} {text(bound)}"
        for operator, bound in ((">=", condition.least), ("<=", condition.greatest))
        if bound
    ]
    values = ", ".join(map(text, condition.values))
    return [f"{condition.column} IN ({values})"] * bool(values) + [" AND ".join(bounds)] * bool(bounds)
