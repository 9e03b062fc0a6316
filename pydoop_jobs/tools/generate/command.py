"""`pydoop-jobs generate`: write a made-up log."""

import argparse
import sys

from pydoop_jobs.model.sizes import parse_size
from pydoop_jobs.tools.generate.writer import LAYOUTS, generate


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="pydoop-jobs generate",
        description="Write a made-up track log or access log with the skew of a real one.",
        epilog="example: pydoop-jobs generate 2G track.log --seed 7",
    )
    option = parser.add_argument
    option(
        "size", metavar="SIZE", nargs="?", type=parse_size, help="100k, 500MB, 2G (powers of 1000) or 2GiB"
    )
    option("file", metavar="FILE", help="must not exist yet")
    option("--lines", metavar="N", type=int, help="write exactly N lines, in place of SIZE")
    option("--seed", metavar="N", type=int, default=0, help="the same seed gives the same log (default 0)")
    option(
        "--layout",
        choices=LAYOUTS,
        default="track2013",
        help="the track log with \\x01 (default) or tabs, or nginx's access log as text or JSON lines",
    )
    option("--days", metavar="N", type=int, default=1, help="days covered, from 2013-07-21 (default 1)")
    option("--broken", metavar="PERCENT", type=float, default=0, help="track lines with a fault (default 0)")
    option("--agents", metavar="N", type=int, help="N different user agents of today, up to a million")
    options = vars(parser.parse_intermixed_args(argv))
    file = options.pop("file")
    written = generate(file, **options)
    print(f"wrote {written.lines:,} lines, {written.size:,} bytes, to {file}", file=sys.stderr)
    return 0
