"""Web-log MapReduce jobs on Pydoop."""
