"""The Pydoop context that local tasks get."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from pydoop.mapreduce import api

from pydoop_jobs.compiler.stages import Stage
from pydoop_jobs.engines.protocol import Emit

Counters = dict[tuple[str, str], int]


class LocalContext(api.Context):
    def __init__(
        self, stage: Stage, settings: Mapping[str, str], emit: Emit, stop_if_cancelled: Callable[[], None]
    ) -> None:
        self.stage, self._job_conf = stage, api.JobConf(settings)
        self._emit, self._stop_if_cancelled = emit, stop_if_cancelled
        self._key: Any = None
        self._value: Any = None
        self._values: Iterator[bytes] = iter(())
        self.counters: Counters = {}

    def map(self, mapper: api.Mapper, key: Any, value: Any) -> None:
        self.progress()
        self._key, self._value = key, value
        mapper.map(self)

    def reduce(self, reducer: api.Reducer, key: bytes, values: Iterable[bytes]) -> None:
        self.progress()
        self._key, self._values = key, iter(values)
        reducer.reduce(self)

    def get_input_split(self, raw: bool = False) -> None:
        return None

    def get_job_conf(self) -> api.JobConf:
        return self._job_conf

    def get_input_key(self) -> Any:
        return self._key

    def get_input_value(self) -> Any:
        return self._value

    def get_input_values(self) -> Iterator[bytes]:
        return self._values

    def emit(self, key: bytes, value: bytes) -> None:
        self._emit(key, value)

    def progress(self) -> None:
        self._stop_if_cancelled()

    def set_status(self, status: str) -> None:
        pass

    def get_counter(self, group: str, name: str) -> tuple[str, str]:
        """As plain text: the names may be of the job file's own classes, which only its process knows."""
        return "".join(group), "".join(name)

    def increment_counter(self, counter: tuple[str, str], amount: int) -> None:
        self.counters[counter] = self.counters.get(counter, 0) + int(amount)
