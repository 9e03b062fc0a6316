"""A plan is a list of stages. A stage is all that the tasks of one map and reduce must agree on."""

import binascii
from collections.abc import Callable, Hashable, Mapping
from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeVar

from fastparse.digests import KEY_BYTES
from pydoop_jobs.compiler.aggregation import Aggregation
from pydoop_jobs.compiler.binding import Binding
from pydoop_jobs.layouts.layout import Layout
from pydoop_jobs.model.names import PERIODS, PLACES
from pydoop_jobs.model.question import Heading, Question
from pydoop_jobs.model.sizes import MIB
from pydoop_jobs.output.encoders import NULL, Encoder
from pydoop_jobs.output.formats import FORMATS
from pydoop_jobs.output.own_rows import heading_for
from pydoop_jobs.reading.schema import Expected

T = TypeVar("T")
SECRET_BYTES = KEY_BYTES + 8
_SETTING = "pydoop.jobs.stage"
_WORK_FOR_A_BUCKET = 24 * MIB  # then a bucket's visitors fit the processor's cache
_MOST_BUCKETS = 256
_LARGEST_MEMO = 64 * MIB
_PYTHON_PER_LINE = 20  # times the kernel's work


class Origin(Enum):
    LINES = auto()  # of the input
    GROUPS = auto()  # that the stage before left. It is run only if they are too many for the client.


class Partition(Enum):
    NONE = auto()  # there are no reducers
    GROUP = auto()  # each group is whole in one bucket
    PAIR = auto()  # some are spread over buckets with their visitors, and are still to be added up
    KEY = auto()  # a user's own; each reducer has one bucket, and sorts it


class Destination(Enum):
    CLIENT = auto()  # blocks of groups, for it or the next stage
    PARTS = auto()  # tasks write the result's files
    PARTS_IF_WHOLE = auto()  # until the stage is fitted to an engine


class JobHost(Hashable, Protocol):
    def call(self, function: Callable[..., T], *arguments: object) -> T: ...


class Script(NamedTuple):
    """A user's Python file."""

    path: str
    source: bytes
    beside: str = ""  # on the client: the folder that it lies in
    files: tuple[tuple[str, str], ...] = ()  # of --files: the name that the job opens, and the client's path
    folder: str = ""  # where it finds those and its modules, if it is not to look beside itself
    host: JobHost | None = None  # on the client: the process in which it is loaded


class Stage(NamedTuple):
    name: str
    origin: Origin
    partition: Partition
    destination: Destination
    expected: Expected
    secret: bytes  # keys the hashes and digests
    questions: tuple[Question, ...] = ()
    script: Script | None = None
    has_classes: bool = False  # the script's, which get the lines that the question counts, if there is one
    columns: tuple[str, ...] = ()  # the names that it gives to what they emit
    is_plain: bool = False  # that ends as tab-separated text, which shows no names
    ip_table: str = ""
    agent_rules: str = ""  # where a task has no cache to find them in
    keeps_rejects: bool = False
    format: str = "tsv"  # of the part files that tasks write
    null: bytes = NULL  # what a missing value is in them
    buckets: int = 1
    memory: int = 256 * MIB  # for each task

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return self.expected.layouts

    @property
    def heading(self) -> Heading:
        return heading_for(self.columns) if self.has_classes else self.questions[0].heading

    @property
    def host(self) -> JobHost | None:
        """The process from which local tasks must be forked. With none they are threads."""
        return self.script.host if self.script else None

    @property
    def work_per_byte(self) -> int:
        return _PYTHON_PER_LINE if self.has_classes else 1

    @property
    def shuffle_weight(self) -> int:
        """About how many `uv` jobs send as much to the reducers; 0 where there are only a few groups."""
        if not self.has_classes and all(map(_has_few_groups, self.questions)):
            return 0
        return max(1, min(4, sum(len(question.measures) for question in self.questions)))

    @property
    def is_wide(self) -> bool:
        """With several measures, a group's record may be many times the size of its line."""
        return any(len(question.measures) > 1 for question in self.questions)

    def has_whole_groups(self, question: Question) -> bool:
        return self.partition is Partition.GROUP or not question.needs_pairs

    def fitted(self, work: int, reducers: int, memory: int, prefers_parts: bool) -> "Stage":
        """With buckets that this many reducers share evenly."""
        is_bucketed = self.partition in (Partition.GROUP, Partition.PAIR)
        wanted = min(_MOST_BUCKETS, work // _WORK_FOR_A_BUCKET) if is_bucketed else 1
        memory //= 3 if self.is_wide else 1  # its blocks are large for its buckets, and are copied whole
        reducers, destination = max(1, reducers), self.destination
        if destination is Destination.PARTS_IF_WHOLE:
            is_whole = reducers == 1 or self.partition is Partition.GROUP
            destination = Destination.PARTS if is_whole and prefers_parts else Destination.CLIENT
        return self._replace(
            buckets=reducers * max(1, wanted // reducers), memory=memory, destination=destination
        )

    def bind(self, layout: Layout) -> Binding:
        if self.has_classes:  # they get requests for static files too, whether or not there is a filter
            layout = layout._replace(pages_only=False)
        memo_bytes = min(_LARGEST_MEMO, self.memory // 4)
        return Binding(self.questions, layout, self.ip_table, self.secret[:KEY_BYTES], memo_bytes)

    def encoder(self) -> Encoder:
        return FORMATS[self.format].encoder(self.heading, self.null)

    def aggregations(self) -> list[Aggregation]:
        seed = int.from_bytes(self.secret[KEY_BYTES:], "little")
        return [Aggregation(question, seed) for question in self.questions]

    def as_setting(self) -> dict[str, str]:
        """Encoded, since Hadoop's configuration expands `${...}` and cannot hold control characters."""
        from pydoop_jobs.compiler.pickling import pickled

        functions = [each for question in self.questions for each in question.functions.values()]
        return {_SETTING: binascii.b2a_base64(pickled(self, functions), newline=False).decode()}


Plan = list[Stage]


def stage_from(job_conf: Mapping[str, str]) -> Stage:
    import pickle

    stage: Stage = pickle.loads(binascii.a2b_base64(job_conf[_SETTING]))
    return stage


def _has_few_groups(question: Question) -> bool:
    is_coarse = all(name.text in (*PLACES, *PERIODS) for name in question.by)
    return is_coarse and len(question.by) <= 1 and not question.needs_pairs
