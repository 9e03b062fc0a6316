"""The maps, reducers and memory chosen for clusters far larger than the sandbox."""

import random
import re

import pytest
from support.kernel import stage_of

from pydoop_jobs.engines.hadoop import tuning
from pydoop_jobs.engines.hadoop.scheduler import Node, Scheduler, scheduler_from
from pydoop_jobs.engines.hadoop.site_files import Site
from pydoop_jobs.errors import UsageError
from pydoop_jobs.reading.splits import pack, portions
from pydoop_jobs.storage.protocol import Entry, Extent

TB, BLOCK = 10**12, 128 << 20
NODE = Node(memory_mb=65536, cores=16)
DISK_BYTES_A_SECOND = 50e6  # a task's share of a busy disk


def stored_files(size, nodes, file_size=100 * BLOCK):
    rng, hosts = random.Random(1), [f"node{n}" for n in range(nodes)]
    return [
        Entry(
            f"/logs/{n}",
            file_size,
            False,
            tuple(Extent(at, at + BLOCK, tuple(rng.sample(hosts, 3))) for at in range(0, file_size, BLOCK)),
        )
        for n in range(size // file_size)
    ]


def planned(job, files, nodes, given=None):
    stage = stage_of(job)
    shape = tuning.shape(stage, files, Scheduler([NODE] * nodes), Site(), given or {})
    return shape, pack(portions(files, stage.layouts, 1, shape.work // shape.maps // 8), shape.maps)


@pytest.mark.parametrize(
    ("size", "nodes", "maps", "reducers"),
    [(TB, 10, 160, 58), (TB, 100, 1600, 58), (10 * TB, 10, 1280, 160), (10 * TB, 100, 1600, 583)],
)
def test_large_jobs_fill_the_cluster_with_local_tasks_of_minutes(size, nodes, maps, reducers):
    files = stored_files(size, nodes)
    shape, splits = planned("uv", files, nodes)
    assert (len(splits), shape.reducers) == (maps, reducers)  # the table in docs/cluster.md
    assert maps % (nodes * NODE.cores) == 0 and not shape.is_uber
    assert stage_of("uv").fitted(shape.work, reducers, 0, True).buckets % reducers == 0
    sizes = [sum(piece.end - piece.start for piece in split.pieces) for split in splits]
    assert sum(sizes) == sum(file.size for file in files)
    assert max(sizes) < 1.2 * min(sizes) and max(sizes) / DISK_BYTES_A_SECOND < 180
    extents = {file.path: file.extents for file in files}
    local = [
        split.hosts[0] in extents[p.path][p.start // BLOCK].hosts for split in splits for p in split.pieces
    ]
    assert sum(local) > 0.85 * len(local)


def test_thousands_of_small_files_are_few_tasks():
    files = [
        Entry(f"/logs/{n}.gz", 20_000, False, (Extent(0, 20_000, (f"node{n % 10}",)),)) for n in range(10_000)
    ]
    _, splits = planned("uv", files, 10)
    assert len(splits) < 40
    assert sorted(piece.path for split in splits for piece in split.pieces) == sorted(
        file.path for file in files
    )


def test_java_and_python_share_the_container_and_keep_the_clusters_options():
    inherited = {"mapreduce.map.java.opts": "-Xmx3g -XX:+UseG1GC -Dsite=1"}
    for size in (1024, 4096):
        given = {f"mapreduce.{kind}.memory.mb": str(size) for kind in ("map", "reduce")}
        shape = tuning.shape(
            stage_of("uv"), [Entry("/log", TB, False)], Scheduler([NODE]), Site(inherited), given
        )
        options = shape.settings["mapreduce.map.java.opts"]
        [heap] = re.findall(r"-Xmx(\w+)m", options)
        assert 0.6 * size < int(heap) + (shape.python_memory >> 20) < 0.75 * size
        assert (
            re.findall(r"Use\w+GC", options) == ["UseG1GC"] and "-Dsite=1" in options and "3g" not in options
        )


def test_the_users_settings_win():
    given = tuning.checked(
        {"mapred.reduce.tasks": "7", "mapreduce.job.maps": "5", "mapreduce.map.java.opts": "-Da"}
    )
    shape, splits = planned("uv", stored_files(TB // 10, 10), 10, given)
    assert (len(splits), shape.reducers, shape.settings["mapreduce.map.java.opts"]) == (5, 7, "-Da")


@pytest.mark.parametrize(
    ("name", "size", "cores", "is_uber"),
    [("a", 10**9, 16, True), ("a", 10**10, 16, False), ("a", 10**10, 2, True), ("a.gz", 10**9, 2, False)],
)
def test_a_job_stays_in_the_master_only_where_containers_would_be_slower(name, size, cores, is_uber):
    shape = tuning.shape(
        stage_of("uv"), [Entry(name, size, False)], Scheduler([Node(65536, cores)]), Site(), {}
    )
    assert shape.is_uber == is_uber


def shape_on(scheduler, final=(), given=(), size=TB // 10, settings=(), **more):
    site = Site({**dict(settings), **dict(final)}, dict(final))
    return tuning.shape(stage_of("uv"), [Entry("/log", size, False)], scheduler, site, dict(given), **more)


def heap(shape, key):
    return int(re.findall(r"-Xmx(\d+)m", shape.settings[key])[-1])


def test_containers_keep_to_the_schedulers_sizes():
    small = shape_on(Scheduler([NODE] * 100, 768, 256, 256), size=TB).settings
    assert {value for key, value in small.items() if key.endswith(("memory.mb", "resource.mb"))} == {"768"}
    large = shape_on(Scheduler([Node(16384, 16)] * 2, 8192, 4096, 4096), size=TB // 20)
    assert (large.maps, large.settings["mapreduce.map.memory.mb"]) == (7, "4096")
    with pytest.raises(UsageError, match=r"map.memory.mb is 9,000.*8,192 MB"):
        shape_on(Scheduler([NODE]), given={"mapreduce.map.memory.mb": "9000"})
    with pytest.raises(UsageError, match=r"at least 512.*256 MB"):
        shape_on(Scheduler([NODE], 256, 128, 128))


@pytest.mark.parametrize("size", [10**6, TB])
@pytest.mark.parametrize("source", ["final", "given"])
def test_the_heap_holds_a_sort_buffer_that_is_not_ours_to_choose(source, size):
    fixed = {source: {"mapreduce.task.io.sort.mb": "512"}, "size": size}
    shape = shape_on(Scheduler([NODE]), **fixed)
    role = "yarn.app.mapreduce.am.{}" if shape.is_uber else "mapreduce.map.{}"
    options, memory = map(
        role.format, ("command-opts", "resource.mb") if shape.is_uber else ("java.opts", "memory.mb")
    )
    assert 768 < heap(shape, options) < int(shape.settings[memory]) - (shape.python_memory >> 20) - 300
    with pytest.raises(UsageError, match=r"sort.mb is 512.*768 MB"):
        shape_on(Scheduler([NODE], 768, 256, 256), **fixed)


def test_final_settings_outrank_the_users_and_python_takes_what_they_leave():
    final = {"mapreduce.map.memory.mb": "2048", "mapreduce.map.java.opts": "-Xmx1600m"}
    shape = shape_on(Scheduler([NODE]), final, {"mapreduce.map.memory.mb": "4096"})
    assert final.items() <= shape.settings.items() and 64 <= shape.python_memory >> 20 <= 2048 - 1600 - 300
    grown = shape_on(Scheduler([NODE]), {"mapreduce.map.java.opts": "-Xms1g -Xmx2G"})
    assert grown.settings["mapreduce.map.memory.mb"] == "3072"
    assert not shape_on(Scheduler([NODE]), {tuning.UBER: "false"}, size=1000).is_uber
    assert shape_on(Scheduler([NODE]), {"mapreduce.map.memory.mb": "-1"}).maps == NODE.cores


@pytest.mark.parametrize(("delay", "retries"), [(400, 5), (400, 20), (5000, 6), (1, 3)])
def test_closing_a_file_is_as_patient_as_the_site_says(delay, retries):
    keys = [f"dfs.client.block.write.locateFollowingBlock.{name}" for name in ("initial.delay.ms", "retries")]
    chosen = shape_on(Scheduler([NODE]), settings=zip(keys, map(str, (delay, retries)), strict=True)).settings
    our_delay, our_retries = (int(chosen[key]) for key in keys)
    assert our_retries >= retries and our_delay * (2**our_retries - 1) >= delay * (2**retries - 1)


CAPACITY = "yarn.scheduler.capacity."


@pytest.mark.parametrize(
    ("queue", "files", "room"),
    [
        ("etl", {}, 31),
        ("etl", {"root.shop.etl.capacity": "50"}, 16),
        ("etl", {"root.shop.etl.capacity": "50", "root.shop.etl.user-limit-factor": "1.5"}, 24),
        ("etl", {"root.shop.etl.capacity": "50", "root.shop.etl.user-limit-factor": "-1"}, 31),
        ("etl", {"root.etl.capacity": "100"}, 31),  # not the file that the cluster runs with
        ("etl", {"root.etl.capacity": "50", "root.etl.user-settings.ann.weight": "4"}, 31),
        ("etl", {"root.x.accessible-node-labels.etl.capacity": "50"}, 31),
        ("etl", {"queue-mappings": "u:%user:%user"}, 31),
        ("etl", {"queue-mappings": "u:%user:%user", "queue-mappings-override.enable": "true"}, 63),
        ("default", {}, 63),
        ("default", {"root.default.capacity": "50"}, 16),
        ("default", {"root.default.capacity": "50", "queue-mappings": "u:%user:%user"}, 63),
    ],
)
def test_room_in_a_queue(queue, files, room):
    site = Site({CAPACITY + key: value for key, value in files.items()})
    scheduler = scheduler_from(["8192", queue, "0.5", "0.25", "0.5", "0", *["16384 32"] * 4], site)
    assert scheduler.room(1024, 1024) == room
    assert shape_on(scheduler, size=TB // 10).maps == room


def test_a_cluster_with_no_nodes_is_planned_for_as_one_that_grows():
    assert shape_on(Scheduler([]), size=10**8).is_uber
    assert shape_on(Scheduler([]), size=TB).maps > 400


def test_ciphers_get_the_optimising_compiler():
    def level(**case):
        options = shape_on(Scheduler([NODE]), **case).settings["mapreduce.map.java.opts"]
        return re.findall(r"TieredStopAtLevel=(\d)", options)[-1]

    assert [level(size=10**9, is_encrypted=flag) for flag in (False, True)] == ["1", "4"]


def test_a_queue_with_no_guaranteed_share_has_no_limit_for_a_user():
    site = Site({f"{CAPACITY}root.spare.capacity": "0"})
    assert scheduler_from(["8192", "spare", "0", "0", "1", "0", "16384 32"], site).room(1024, 1024) == 15


def test_a_large_job_stays_in_the_master_only_if_no_task_fits_beside_it():
    def is_uber(queue_mb, **given):
        return shape_on(Scheduler([NODE], queue_mb=queue_mb), given=given).is_uber

    assert [is_uber(1024), is_uber(2048), is_uber(4096)] == [True, False, False]
    assert is_uber(4096, **{"mapreduce.reduce.memory.mb": "4096"})


def test_a_second_try_in_containers_has_a_master_that_leaves_them_room():
    large = {"mapreduce.map.memory.mb": "3072"}
    shape = shape_on(Scheduler([Node(5120, 2)]), given=large, size=1000)
    assert [each["yarn.app.mapreduce.am.resource.mb"] for each in (shape.settings, shape.retry)] == [
        "3072",
        "1024",
    ]
    assert not shape_on(Scheduler([Node(3072, 2)]), given=large, size=1000).retry


def test_the_sort_buffer_stays_within_hadoops_limit():
    shape = shape_on(Scheduler([NODE], 65536, 32768, 32768))
    assert int(shape.settings["mapreduce.task.io.sort.mb"]) < 2048


def test_a_master_of_many_maps_has_the_sites_size_if_a_task_fits_beside_it():
    key, many = "yarn.app.mapreduce.am.resource.mb", {"mapreduce.job.maps": "5000"}
    shapes = [shape_on(Scheduler([Node(mb, 4)]), given=many, settings={key: "4096"}) for mb in (8192, 4096)]
    assert [shape.settings[key] for shape in shapes] == ["4096", "1024"]
    many["mapreduce.reduce.memory.mb"] = "3072"
    assert shape_on(Scheduler([Node(6144, 4)]), given=many, settings={key: "4096"}).settings[key] == "1024"


def test_the_master_need_not_take_the_one_node_that_holds_a_reducer():
    nodes = [Node(4096, 4), *[Node(2048, 2)] * 20]
    assert shape_on(Scheduler(nodes), given={"mapreduce.reduce.memory.mb": "4096"}).maps > 20


def test_shares_of_an_empty_cluster_are_no_limit():
    assert scheduler_from(["8192", "etl", "NaN", "NaN", "Infinity", "0"], Site()) == Scheduler(
        [], queue="etl"
    )
