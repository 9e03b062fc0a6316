"""Which classes run a stage."""

from typing import NamedTuple

from pydoop.mapreduce import api

from pydoop_jobs.compiler.stages import Origin, Partition, Stage
from pydoop_jobs.mapreduce.mapper import LogMapper, RegroupingMapper
from pydoop_jobs.mapreduce.reducer import LogCombiner, LogReducer


class Classes(NamedTuple):
    mapper: type[api.Mapper]
    combiner: type[api.Combiner] | None
    reducer: type[api.Reducer] | None


def classes_for(stage: Stage) -> Classes:
    classes = Classes(LogMapper, LogCombiner, LogReducer)
    if stage.origin is Origin.GROUPS:
        classes = Classes(RegroupingMapper, None, LogReducer)
    elif stage.has_classes:
        from pydoop_jobs.mapreduce.scripts import ScriptMapper, ScriptReducer

        classes = Classes(ScriptMapper, None, ScriptReducer)
    return Classes(classes.mapper, None, None) if stage.partition is Partition.NONE else classes
