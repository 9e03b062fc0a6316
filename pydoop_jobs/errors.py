"""Failures that users can act on. The command line prints their message and exits with their status."""


class JobError(Exception):
    """The job, or the machinery round it, failed."""

    status = 1


class UsageError(JobError):
    """The request cannot be carried out as it was given."""

    status = 2


class InputError(UsageError):
    """An input file is unusable, so trying again will not help."""
