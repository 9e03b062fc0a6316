"""ip2region's data, and a compiler from its xdb files to the table that `fastparse.ranges` searches."""

from collections.abc import Iterable
from pathlib import Path

__all__ = ["DEFAULT_DATABASES", "IpDataError", "compile_table"]

_DATA = Path(__file__).parent / "data"
DEFAULT_DATABASES = (_DATA / "ip2region_v4.xdb.xz", _DATA / "ip2region_v6.xdb.xz")


class IpDataError(Exception):
    """A database cannot be used. The message names the file."""


def compile_table(databases: Iterable[Path], target: Path, defaults: Iterable[Path] = ()) -> None:
    """Write the range table of xdb files, plain or xz-compressed: one for IPv4, one for IPv6, or both.

    An IP version that `databases` lack is taken from `defaults`, and failing that is unknown.
    """
    # Imported here because NumPy takes longer to load than a small job takes to run.
    from ipdata.table import build_table
    from ipdata.xdb import Database, load_database

    by_version: dict[int, Database] = {}
    for database in map(load_database, databases):
        other = by_version.setdefault(database.ip_version, database)
        if other is not database:
            raise IpDataError(
                f"{other.name} and {database.name} both hold IPv{database.ip_version} data; give only one"
            )
    for path in defaults:
        if len(by_version) < 2:
            database = load_database(path)
            by_version.setdefault(database.ip_version, database)
    target.write_bytes(build_table(by_version.get(4), by_version.get(6)))
