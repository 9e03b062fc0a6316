"""What YARN will give a job: the sizes of containers, and how many fit on the nodes and in its queue."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from pydoop_jobs.engines.hadoop.site_files import Site, finite

_CAPACITY = "yarn.scheduler.capacity."
_FAIR_STEPS = ("yarn.resource-types.memory-mb.increment-allocation", "yarn.scheduler.increment-allocation-mb")
_PLACING = re.compile(
    r"yarn\.scheduler\.(capacity\.(queue-mappings$|mapping-rule-json)|queue-placement-rules)"
)
_ANY = 1 << 40


class Node(NamedTuple):
    memory_mb: int
    cores: int


class Scheduler(NamedTuple):
    nodes: Sequence[Node]
    largest_mb: int = 8192
    smallest_mb: int = 1024
    step_mb: int = 1024
    queue: str = "default"
    queue_mb: int = _ANY
    user_mb: int = _ANY  # one more container is granted until a user is past it

    def granted(self, asked_mb: int) -> int:
        return min(self.largest_mb, _rounded_up(max(asked_mb, self.smallest_mb), self.step_mb))

    def fitting(self, wanted_mb: int, least_mb: int) -> int:
        """The nearest that can be had."""
        in_the_queue = self.granted(max(least_mb, self.queue_mb // self.step_mb * self.step_mb))
        return min(self.granted(wanted_mb), in_the_queue)

    def room(self, task_mb: int, master_mb: int) -> int:
        """How many tasks can run at once beside the application master."""
        task, master = self.granted(task_mb), self.granted(master_mb)
        free = sorted(node.memory_mb for node in self.nodes)
        if not free or free[-1] < master:
            return 0
        free[bisect_left(free, master)] -= master
        by_memory = sum(memory // task for memory in free)
        by_cores = sum(min(node.cores, node.memory_mb // task) for node in self.nodes)
        by_queue = min((self.queue_mb - master) // task, (self.user_mb - master) // task + 1)
        return max(0, min(by_memory, by_cores, by_queue))

    def describe(self) -> str:
        total, limit = sum(node.memory_mb for node in self.nodes), min(self.queue_mb, self.user_mb)
        share = f", {limit:,} MB of it for you in queue {self.queue}" * (limit < total)
        sizes = f"containers of {min(self.smallest_mb, self.largest_mb):,} to {self.largest_mb:,} MB"
        return f"{len(self.nodes)} nodes with {total:,} MB{share}; {sizes}"


def scheduler_from(report: Sequence[str], site: Site) -> Scheduler:
    """`report` is the ResourceManager's, as java/Scheduling.java gives it. The rest is only in site files."""
    largest, queue, *shares, fair_ceiling_mb = report[:6]
    of_parent, guaranteed, ceiling = (finite(share, 0) for share in shares)
    nodes = [Node(*map(int, capacity.split())) for capacity in report[6:]]
    smallest = step = int(site.number("yarn.scheduler.minimum-allocation-mb", 1024))
    if site.settings.get("yarn.resourcemanager.scheduler.class", "").endswith("FairScheduler"):
        step = int(site.number(_FAIR_STEPS[0], site.number(_FAIR_STEPS[1], 1024)))
    scheduler = Scheduler(nodes, int(largest), smallest, max(1, step), queue)
    path = _path_in_site_files(queue, of_parent, site)
    if _may_be_placed_elsewhere(queue, bool(path), site):
        return scheduler
    total = sum(node.memory_mb for node in nodes)
    scheduler = scheduler._replace(queue_mb=int(fair_ceiling_mb) or round(ceiling * total) or _ANY)
    if not path:
        return scheduler
    queue_largest = int(site.number(f"{_CAPACITY}{path}.maximum-allocation-mb", 0))
    factor = _user_limit_factor(path, site)
    if factor > 0 and (share_mb := guaranteed * total):  # a queue with no share has no such limit
        user_mb = round(max(share_mb, smallest) * factor)
        scheduler = scheduler._replace(user_mb=_rounded_up(user_mb, scheduler.step_mb))
    return scheduler._replace(largest_mb=min(int(largest), queue_largest if queue_largest > 0 else _ANY))


def _may_be_placed_elsewhere(queue: str, has_the_clusters_file: bool, site: Site) -> bool:
    """By rules that only the site files show. They apply to a job that names no queue, or else to all."""
    has_rules = any(value and _PLACING.match(key) for key, value in site.settings.items())
    if queue == "default":
        return has_rules or not has_the_clusters_file
    return has_rules and site.settings.get(f"{_CAPACITY}queue-mappings-override.enable", "").lower() == "true"


def _user_limit_factor(path: str, site: Site) -> float:
    """Not positive if there is no limit, or if some users have weights of their own."""
    if any(".user-settings." in key for key in site.settings):
        return 0
    return site.number(
        f"{_CAPACITY}{path}.user-limit-factor", site.number(f"{_CAPACITY}user-limit-factor", 1)
    )


def _path_in_site_files(queue: str, share_of_parent: float, site: Site) -> str:
    """Empty unless the client's capacity-scheduler.xml agrees with the cluster: many have a stock one."""
    pattern = re.compile(rf"{re.escape(_CAPACITY)}(?!.*node-labels)((?:.+\.)?{re.escape(queue)})\.capacity")
    for key in site.settings:
        if (found := pattern.fullmatch(key)) and abs(site.number(key, -1) - 100 * share_of_parent) < 0.01:
            return found[1]
    return ""


def _rounded_up(size: int, step: int) -> int:
    return -(-size // step) * step
