"""Runs a target's cases until the time is up; run.sh starts it.

A target has `run_case(rng)`, which makes an input, checks what is done with it, and returns a few words
for the outcome. The tally of those shows whether the inputs get past the first checks.
"""

import argparse
import faulthandler
import importlib
import os
import random
import time
from collections import Counter
from pathlib import Path

import fastparse.address

HANG_SECONDS = 120


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("last_case", help="holds the current case's number, for after a crash")
    parser.add_argument("target")
    parser.add_argument("seconds", type=float)
    parser.add_argument("first_case", type=int, nargs="?", default=random.randrange(10**15))
    arguments = parser.parse_args()
    if b"__asan_" not in Path(fastparse.address.__file__).read_bytes():
        parser.error(f"{fastparse.address.__file__} is not built with AddressSanitizer")

    target = importlib.import_module(f"target_{arguments.target}")
    last_case = os.open(arguments.last_case, os.O_WRONLY | os.O_CREAT, 0o644)
    outcomes = Counter()
    case, deadline, watchdog_set = arguments.first_case, time.monotonic() + arguments.seconds, -1e9
    while (now := time.monotonic()) < deadline or not outcomes:
        if now > watchdog_set + 1:
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            watchdog_set = now
        os.pwrite(last_case, b"%20d" % case, 0)
        outcomes[target.run_case(random.Random(case))] += 1
        case += 1

    print(f"{arguments.target}: no finding in {outcomes.total():,} cases from case {arguments.first_case}")
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:12,}  {outcome}")


if __name__ == "__main__":
    main()
