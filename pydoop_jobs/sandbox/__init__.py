"""A real one-node HDFS and YARN cluster, made from Maven artifacts."""

from pydoop_jobs.sandbox.cluster import Sandbox
from pydoop_jobs.sandbox.tools import DEFAULT_VERSION, MissingToolError

__all__ = ["DEFAULT_VERSION", "MissingToolError", "Sandbox"]
