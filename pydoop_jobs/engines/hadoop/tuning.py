"""Chooses maps, reducers, memory and the settings that cut a job's fixed cost. A user's -D overrides any."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from pydoop_jobs.compiler.stages import Partition, Stage
from pydoop_jobs.engines.hadoop import containers, jvm
from pydoop_jobs.engines.hadoop.containers import MAP, MASTER, REDUCE, SORT, USUAL_MB, Container, Role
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
_OLD_NAMES = {
    "mapred.map.tasks": MAPS,
    "mapred.reduce.tasks": REDUCERS,
    "mapred.max.split.size": SPLIT_SIZE,
    "io.sort.mb": SORT,
    "mapred.job.map.memory.mb": MAP.size,
    "mapred.job.reduce.memory.mb": REDUCE.size,
}

_SMALLEST_SPLIT = 256 * MIB  # a task costs 3 seconds of processor before its first byte
_LARGEST_SPLIT = 8 * GIB  # a minute or two from a disk, and as much to redo after a failure
_SPLIT_FOR_NEW_NODES = 2 * GIB
_WORK_FOR_A_REDUCER = 16 * GIB  # which is about 10 million visitors
_STARTING_CONTAINERS = GIB  # the work that one task does in the time that takes
# From these sizes of a task, the optimising compiler saves more than it costs.
_LONG_TASK, _LONG_ENCRYPTED_TASK = 4 * GIB, 64 * MIB
_READ_FOR_A_BYTE_SHUFFLED = 50
_MOST_IN_THE_MASTER = 16 * GIB  # beyond which containers cost little, should there be more room than we know
_LARGEST_SORT_MB = 512
_MANY_MAPS = 1000  # from which the master needs the site's own size


class Shape(NamedTuple):
    work: int
    maps: int
    reducers: int
    python_memory: int
    settings: dict[str, str]
    retry: dict[str, str]  # the changes that take the job out of the master, if there is room for that

    @property
    def is_uber(self) -> bool:
        return self.settings[UBER] == "true"


def checked(settings: Mapping[str, str]) -> dict[str, str]:
    for key, value in settings.items():
        if re.search("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", key + value):
            raise UsageError(f"-D {key!r}: Hadoop's configuration cannot hold control characters")
    return {_OLD_NAMES.get(key, key): value for key, value in settings.items()}


def room(scheduler: Scheduler, site: Site, given: Mapping[str, str], has_reducers: bool = True) -> int:
    """How many map tasks can run at once beside the master. 0 if a reducer could not."""
    fixed = _fixed(site, given)
    tasks = containers.for_all_tasks(fixed, scheduler, has_reducers, in_the_master=False)
    master = containers.for_master(fixed, scheduler, USUAL_MB)
    maps, reducers = (scheduler.room(tasks[role].size_mb, master.size_mb) for role in (MAP, REDUCE))
    return maps if reducers or not has_reducers else 0


def shape(
    stage: Stage,
    files: list[Entry],
    scheduler: Scheduler,
    site: Site,
    given: Mapping[str, str],
    is_encrypted: bool = False,
) -> Shape:
    fixed, work = _fixed(site, given), total_work(files, stage.work_per_byte)
    is_plain = all(cost(file.path, stage.work_per_byte) == 1 for file in files)
    has_reducers = stage.partition is not Partition.NONE
    # With no node running, the cluster is taken to be one that grows to fit its work.
    free = room(scheduler, site, given, has_reducers) if scheduler.nodes else 1 + work // _SPLIT_FOR_NEW_NODES
    capacity = max(1, free)
    maps = _maps(work, capacity, fixed)
    reducers = _reducers(stage, work, capacity, fixed) if has_reducers else 0
    is_free = not {MAPS, SPLIT_SIZE} & set(fixed)
    pays = not free or (is_free and _is_sooner_in_the_master(work, capacity, is_plain))
    wants_uber = fixed.get(UBER, str(pays)).lower() == "true" and reducers <= 1
    chosen = containers.for_all_tasks(fixed, scheduler, has_reducers, wants_uber)
    uber = MASTER in chosen
    maps = 1 if uber and is_free else maps
    reading = _compiler(work // maps, is_plain, is_encrypted)
    shuffled = work // _READ_FOR_A_BYTE_SHUFFLED // max(1, reducers)
    compilers = {MAP: reading, REDUCE: _compiler(shuffled, False, is_encrypted), MASTER: reading}
    task_mb = max(chosen[MAP].size_mb, chosen[REDUCE].size_mb * has_reducers)
    master_alone = _master_alone(maps, task_mb, scheduler, site, fixed)
    settings = _quick_settings(maps, scheduler, site) | (
        _uber_settings(site, fixed) if uber else master_alone
    )
    sort_mb = min(_LARGEST_SORT_MB, *(container.heap_mb * 3 // 10 for container in chosen.values()))
    settings[SORT] = str(16 if work // maps < _SMALLEST_SPLIT else sort_mb)
    for role, container in chosen.items():
        settings |= _settings_of(role, container, compilers[role], site)
    settings = {key: site.final.get(key, value) for key, value in {**settings, **given}.items()}
    settings |= {UBER: str(uber).lower(), REDUCERS: str(reducers)}
    retry = {key: fixed.get(key, value) for key, value in master_alone.items()} | {UBER: "false"}
    python_memory = min(container.python_mb for container in chosen.values()) * MIB
    return Shape(work, maps, reducers, python_memory, settings, retry if uber and free else {})


def _fixed(site: Site, given: Mapping[str, str]) -> dict[str, str]:
    """What is not ours to choose. Hadoop's -1 fixes nothing."""
    return {**given, **{key: value for key, value in site.final.items() if value != "-1"}}


def _master_alone(
    maps: int, task_mb: int, scheduler: Scheduler, site: Site, fixed: Mapping[str, str]
) -> dict[str, str]:
    sites_mb = max(USUAL_MB, int(site.number(MASTER.size, 0)))
    is_large = maps >= _MANY_MAPS and (not scheduler.nodes or scheduler.room(task_mb, sites_mb))
    container = containers.for_master(fixed, scheduler, sites_mb if is_large else USUAL_MB)
    return _settings_of(MASTER, container, jvm.OPTIMISING if is_large else jvm.LIGHT, site)


def _is_sooner_in_the_master(work: int, capacity: int, is_plain: bool) -> bool:
    """On plain text one task keeps two cores busy, one reading and one scanning."""
    speed_up = max(1, capacity / 2 if is_plain else capacity)
    return work <= _MOST_IN_THE_MASTER and work - work / speed_up <= _STARTING_CONTAINERS


def _maps(work: int, capacity: int, given: Mapping[str, str]) -> int:
    if size := number_setting(given, SPLIT_SIZE):
        return -(-work // size)
    waves = -(-work // (capacity * _LARGEST_SPLIT))
    return number_setting(given, MAPS) or max(1, min(waves * capacity, work // _SMALLEST_SPLIT))


def _reducers(stage: Stage, work: int, capacity: int, given: Mapping[str, str]) -> int:
    chosen = max(1, min(capacity, -(-work * stage.shuffle_weight // _WORK_FOR_A_REDUCER)))
    return min(MAX_BUCKETS, number_setting(given, REDUCERS) or chosen)


def _compiler(task_bytes: int, is_plain: bool, is_encrypted: bool) -> str:
    if is_encrypted and task_bytes >= _LONG_ENCRYPTED_TASK:
        return jvm.OPTIMISING
    return jvm.HOT_LOOPS_ONLY if is_plain and task_bytes >= _LONG_TASK else jvm.LIGHT


def _settings_of(role: Role, container: Container, compiler: str, site: Site) -> dict[str, str]:
    older = site.settings.get("mapred.child.java.opts", "") * (role != MASTER)
    options = jvm.with_heap(site.settings.get(role.options) or older, compiler, container.heap_mb)
    return {role.size: str(container.size_mb), role.options: options}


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
    cores = (
        number_setting(fixed, role.cores) or site.number(role.cores, 1) for role in (MAP, REDUCE, MASTER)
    )
    return {
        "mapreduce.job.ubertask.maxmaps": str(2**30),
        "mapreduce.job.ubertask.maxbytes": str(2**62),
        MASTER.cores: str(int(max(cores))),
        "yarn.app.mapreduce.am.job.recovery.enable": "false",  # a restarted master has lost the maps' output
    }
