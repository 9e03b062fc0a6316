"""Pickles a stage for a cluster, with the code of any functions that were given from Python."""

import pickle
import sys
from collections.abc import Iterable
from contextlib import ExitStack

from pydoop_jobs.errors import UsageError
from pydoop_jobs.model.functions import Function


def pickled(stage: object, functions: Iterable[Function]) -> bytes:
    if not (given := [each for each in functions if each.apply]):
        return pickle.dumps(stage, 4)
    import cloudpickle

    homes = {getattr(each.apply, "__module__", None) or "" for each in given}
    by_value = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for home in homes & set(sys.modules) - by_value:  # workers cannot import the caller's modules
            if home.partition(".")[0] not in sys.stdlib_module_names:
                cloudpickle.register_pickle_by_value(sys.modules[home])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[home])
        try:
            return bytes(cloudpickle.dumps(stage, 4))
        except (TypeError, pickle.PicklingError) as error:
            names = ", ".join(sorted({each.name for each in given}))
            raise UsageError(
                f"cannot send {names} to the cluster ({error}): define it in a job file"
            ) from None
