"""Chooses maps, reducers, memory and the settings that cut a job's fixed cost. A user's -D overrides any."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from pydoop_jobs.compiler.stages import Partition, Stage
from pydoop_jobs.engines.hadoop import containers, jvm
from pydoop_jobs.engines.hadoop.containers import MAP, MASTER, REDUCE, SORT, USUAL_MB, Role
from pydoop_jobs.engines.hadoop.scheduler import Scheduler
from pydoop_jobs.engines.hadoop.site_files import Site
from pydoop_jobs.errors import UsageError
from pydoop_jobs.mapreduce.keys import MAX_BUCKETS
from pydoop_jobs.model.options import number_setting
from pydoop_jobs.model.sizes import MIB
from pydoop_jobs.reading.splits import SPLIT_SIZE, cost, total_work
from pydoop_jobs.storage.protocol import Entry

GIB = 1024 * MIB
MAPS, REDUCERS, UBER = "mapreduce.job.maps", "mapreduce.job.reduces", "mapreduce.job.ubertask.enable"
_OLD_NAMES = {"mapred.map.tasks": MAPS, "mapred.reduce.tasks": REDUCERS, "mapred.max.split.size": SPLIT_SIZE}

_SMALLEST_SPLIT = 256 * MIB  # a task costs 3 seconds of processor before its first byte
_LARGEST_SPLIT = 8 * GIB  # a minute or two from a disk, and as much to redo after a failure
_SPLIT_FOR_NEW_NODES = 2 * GIB
_WORK_FOR_A_REDUCER = 16 * GIB  # which is about 10 million visitors
_STARTING_CONTAINERS = GIB  # the work that one task does in the time that takes
# From these sizes of a task, the optimising compiler saves more than it costs.
_LONG_TASK, _LONG_ENCRYPTED_TASK = 4 * GIB, 64 * MIB
_READ_FOR_A_BYTE_SHUFFLED = 50
_MANY_MAPS = 1000  # from which the master needs the site's own size


class Shape(NamedTuple):
    work: int
    maps: int
    reducers: int
    python_memory: int
    room: int  # for tasks beside the master
    settings: dict[str, str]

    @property
    def is_uber(self) -> bool:
        return self.settings[UBER] == "true"


def checked(settings: Mapping[str, str]) -> dict[str, str]:
    for key, value in settings.items():
        if re.search("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", key + value):
            raise UsageError(f"-D {key!r}: Hadoop's configuration cannot hold control characters")
    return {_OLD_NAMES.get(key, key): value for key, value in settings.items()}


def room(scheduler: Scheduler, site: Site, given: Mapping[str, str]) -> int:
    """How many map tasks can run at once beside the master."""
    fixed = {**given, **site.final}
    task = containers.for_tasks(MAP, fixed, scheduler, sorts=True)
    master = containers.for_master(fixed, scheduler, USUAL_MB)
    return scheduler.room(task.size_mb, master.size_mb, _cores(MAP, site, fixed))


def shape(
    stage: Stage,
    files: list[Entry],
    scheduler: Scheduler,
    site: Site,
    given: Mapping[str, str],
    is_encrypted: bool = False,
) -> Shape:
    fixed, work = {**given, **site.final}, total_work(files, stage.work_per_byte)
    is_plain = all(cost(file.path, stage.work_per_byte) == 1 for file in files)
    # With no node running, the cluster is taken to be one that grows to fit its work.
    free = room(scheduler, site, given) if scheduler.nodes else -(-work // _SPLIT_FOR_NEW_NODES) or 1
    capacity = max(1, free)
    maps, reducers = _maps(work, capacity, fixed), _reducers(stage, work, capacity, fixed)
    is_free = not {MAPS, SPLIT_SIZE} & set(fixed)
    pays = not free or (is_free and _is_sooner_in_the_master(work, capacity, is_plain))
    wants_uber = fixed.get(UBER, str(pays)).lower() == "true" and reducers <= 1
    chosen = containers.for_all_tasks(fixed, scheduler, reducers > 0, wants_uber)
    uber = MASTER in chosen
    maps = 1 if uber and is_free else maps
    python_mb = min(container.python_mb for container in chosen.values())
    sort_mb = min(container.heap_mb for container in chosen.values()) * 3 // 10
    reading = _compiler(work // maps, is_plain, is_encrypted)
    shuffled = work // _READ_FOR_A_BYTE_SHUFFLED // max(1, reducers)
    compilers = {MAP: reading, REDUCE: _compiler(shuffled, False, is_encrypted), MASTER: reading}
    if not uber:
        is_large = maps >= _MANY_MAPS and free > 8
        wanted_mb = max(USUAL_MB, int(site.number(MASTER.size, 0)) * is_large)
        chosen[MASTER] = containers.for_master(fixed, scheduler, wanted_mb)
        compilers[MASTER] = jvm.OPTIMISING if is_large else jvm.LIGHT
    settings = _quick_settings(maps, scheduler, site) | (_uber_settings(site, fixed) if uber else {})
    settings[SORT] = str(16 if work // maps < _SMALLEST_SPLIT else sort_mb)
    for role, container in chosen.items():
        settings[role.size] = str(container.size_mb)
        settings[role.options] = jvm.with_heap(_options(role, site), compilers[role], container.heap_mb)
    settings = {key: site.final.get(key, value) for key, value in {**settings, **given}.items()}
    settings |= {UBER: str(uber).lower(), REDUCERS: str(reducers)}
    return Shape(work, maps, reducers, python_mb * MIB, free, settings)


def _is_sooner_in_the_master(work: int, capacity: int, is_plain: bool) -> bool:
    """On plain text one task keeps two cores busy, one reading and one scanning."""
    speed_up = max(1, capacity / 2 if is_plain else capacity)
    return work - work / speed_up <= _STARTING_CONTAINERS


def _maps(work: int, capacity: int, given: Mapping[str, str]) -> int:
    if size := number_setting(given, SPLIT_SIZE):
        return -(-work // size)
    waves = -(-work // (capacity * _LARGEST_SPLIT))
    return number_setting(given, MAPS) or max(1, min(waves * capacity, work // _SMALLEST_SPLIT))


def _reducers(stage: Stage, work: int, capacity: int, given: Mapping[str, str]) -> int:
    if stage.partition is Partition.NONE:
        return 0
    chosen = max(1, min(capacity, -(-work * stage.shuffle_weight // _WORK_FOR_A_REDUCER)))
    return min(MAX_BUCKETS, number_setting(given, REDUCERS) or chosen)


def _compiler(task_bytes: int, is_plain: bool, is_encrypted: bool) -> str:
    if is_encrypted and task_bytes >= _LONG_ENCRYPTED_TASK:
        return jvm.OPTIMISING
    return jvm.HOT_LOOPS_ONLY if is_plain and task_bytes >= _LONG_TASK else jvm.LIGHT


def _options(role: Role, site: Site) -> str:
    """The cluster's own, on which ours build."""
    older = site.settings.get("mapred.child.java.opts", "") * (role != MASTER)
    return site.settings.get(role.options) or older


def _cores(role: Role, site: Site, fixed: Mapping[str, str]) -> int:
    return number_setting(fixed, role.cores) or int(max(1, site.number(role.cores, 1)))


def _quick_settings(maps: int, scheduler: Scheduler, site: Site) -> dict[str, str]:
    copies = min(10, len(scheduler.nodes) or 2, 2 + maps // 100)
    fewest_copies = int(site.number("dfs.namenode.replication.min", 1))
    return {
        **site.quick_closing(),
        "mapreduce.job.reduce.slowstart.completedmaps": "1.0",  # or reducers take the maps' places
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "100" if maps < 100 else "500",
        "yarn.client.application-client-protocol.poll-interval-ms": "20",
        "mapreduce.job.split.metainfo.maxsize": "-1",
        "mapreduce.client.submit.file.replication": str(max(copies, fewest_copies)),
    }


def _uber_settings(site: Site, fixed: Mapping[str, str]) -> dict[str, str]:
    return {
        "mapreduce.job.ubertask.maxmaps": str(2**30),
        "mapreduce.job.ubertask.maxbytes": str(2**62),
        MASTER.cores: str(max(_cores(role, site, fixed) for role in (MAP, REDUCE, MASTER))),
        "yarn.app.mapreduce.am.job.recovery.enable": "false",  # a restarted master has lost the maps' output
    }
