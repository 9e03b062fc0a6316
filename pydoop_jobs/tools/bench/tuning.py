"""The Hadoop settings of tuned Java: all of ours that suit any job, and the memory and flags that suit it."""

import math
import os
import re
from collections.abc import Mapping

from pydoop_jobs.engines.hadoop.jvm import HOT_LOOPS_ONLY, LIGHT, OPTIMISING

LONG_JOB = "-XX:+UseParallelGC -XX:+UseTransparentHugePages -XX:-UsePerfData"
LONG_FROM = 200 * 10**6  # bytes a task, from which the optimising compiler pays
UBER_UP_TO = 2**30
BYTES_A_REDUCER = 16 * 10**9

# Ours that name our own code or files, or are sized for a JVM that only moves bytes.
_ONLY_OURS = re.compile(
    r"pydoop|pipes|class|format|cache|^tmp|libjars|jar$|dir$|\.env|opts$|memory|\.mb$|vcores|heap"
    r"|\.split\.|ubertask|\.job\.(name|tags|maps|reduces)$|new-api"
)
# What our engine gets in other ways than by a setting.
_QUICK = {
    "mapreduce.client.completion.pollinterval": "20",
    "mapreduce.client.progressmonitor.pollinterval": "20",
    "mapreduce.fileoutputcommitter.algorithm.version": "2",
    "io.file.buffer.size": str(1 << 18),
}
# One spill in the mapper, and none in the reducer.
_IN_MEMORY = {
    "mapreduce.map.sort.spill.percent": "0.98",
    "mapreduce.reduce.shuffle.memory.limit.percent": "0.5",
    "mapreduce.reduce.shuffle.merge.percent": "0.9",
    "mapreduce.reduce.input.buffer.percent": "0.7",
}


def client_environment() -> dict[str, str]:
    return {"HADOOP_CLIENT_OPTS": f"{LIGHT} -Xms128m {os.environ.get('HADOOP_CLIENT_OPTS', '')}".strip()}


def tuned_settings(
    ours: Mapping[str, str],
    size: int,
    tasks: int,
    *,
    has_many_keys: bool = False,
    only_counts: bool = False,
    only_reads: bool = False,
) -> dict[str, str]:
    """For `size` bytes of input and a cluster that has work for `tasks` maps."""
    # Where we stay in the master with more, so does Java if it only counts: that measured no slower.
    follows_us = only_counts and ours.get("mapreduce.job.ubertask.enable") == "true"
    is_uber = size <= UBER_UP_TO or follows_us
    split = max(1, math.ceil(size / (1 if is_uber else tasks)))
    is_long = split >= LONG_FROM and not only_reads
    container = 2048 if (has_many_keys or is_uber) and is_long else 1024
    our_options = ours.get("mapreduce.map.java.opts", "")  # with a cipher to run, the quick compiler is slow
    compiler = next((each for each in (HOT_LOOPS_ONLY, OPTIMISING) if each in our_options), LIGHT)
    task_options = f"-Xmx{container * 4 // 5}m " + (
        f"-Xms{container * 4 // 5}m {LONG_JOB}" if is_long else compiler
    )
    settings = _QUICK | {key: value for key, value in ours.items() if not _ONLY_OURS.search(key)}
    settings |= {
        "mapreduce.input.fileinputformat.split.maxsize": str(split),
        "mapreduce.job.reduces": str(math.ceil(size / BYTES_A_REDUCER) if has_many_keys and size else 1),
        "mapreduce.task.io.sort.mb": str(min(8 + split // (16 << 20), 512) if has_many_keys else 4),
        "mapreduce.job.ubertask.enable": str(is_uber).lower(),
        "mapreduce.job.ubertask.maxbytes": str(size + 1),
        "yarn.app.mapreduce.am.resource.mb": str(container if is_uber else 1024),
        "yarn.app.mapreduce.am.command-opts": task_options if is_uber else f"-Xmx768m {LIGHT}",
    }
    for phase in "map", "reduce":
        settings[f"mapreduce.{phase}.memory.mb"] = str(container)
        settings[f"mapreduce.{phase}.java.opts"] = task_options
    if not has_many_keys:
        settings["mapreduce.reduce.java.opts"] = f"-Xmx768m {LIGHT}"
    return settings | (_IN_MEMORY if has_many_keys else {})
