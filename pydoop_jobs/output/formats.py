"""The values of --format."""

from collections.abc import Callable
from typing import NamedTuple

from pydoop_jobs.model.question import Heading
from pydoop_jobs.output.encoders import NULL, Csv, Encoder, Json, tsv


def _parquet(heading: Heading, null: bytes = NULL) -> Encoder:
    from pydoop_jobs.output.parquet import Parquet

    return Parquet(heading)


class Format(NamedTuple):
    ending: str  # of a part file
    encoder: Callable[..., Encoder]  # of a heading, and what a missing value prints as


FORMATS = {
    "tsv": Format("", tsv),
    "csv": Format(".csv", Csv),
    "json": Format(".json", Json),
    "parquet": Format(".parquet", _parquet),
}
