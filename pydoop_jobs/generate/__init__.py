"""Made-up track logs with the skew of a real one."""

from pydoop_jobs.generate.writer import LAYOUTS, Written, generate

__all__ = ["LAYOUTS", "Written", "generate"]
