"""The command line."""

import importlib
import sys

from pydoop_jobs.errors import JobError

TOOLS = {
    "sandbox": "pydoop_jobs.sandbox.command",
    "generate": "pydoop_jobs.generate.command",
    "bench": "pydoop_jobs.bench.command",
    "lookup": "pydoop_jobs.lookup",
}


def main() -> int:
    try:
        return int(importlib.import_module(TOOLS[sys.argv[1]]).main(sys.argv[2:]))
    except JobError as error:
        print(f"pydoop-jobs: {error}", file=sys.stderr)
        return error.status
