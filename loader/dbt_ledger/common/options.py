"""Defaults that the command line and the Python API share."""

import os

from dbt_ledger.common.address import ledger_name

Location = str | os.PathLike[str]

DB_VARIABLE = "DBT_LEDGER_DB"
ENV_VARIABLE = "DBT_LEDGER_ENV"
DATA_PATH_VARIABLE = "DBT_LEDGER_DATA_PATH"
DEFAULT_DB = "dbt_ledger.duckdb"
WRITE_WAIT_SECONDS = 60.0
READ_WAIT_SECONDS = 15.0


def ledger_location(db: Location | None) -> str:
    """Resolve `db` to a path or connection string. It may hold a password: print `ledger_name` of it instead."""
    location = os.path.expanduser(db or os.environ.get(DB_VARIABLE) or DEFAULT_DB)  # noqa: PTH111 (it need not be a path)
    ledger_name(location)  # Refuses a mistyped connection string, before it can become the name of a file.
    return location
