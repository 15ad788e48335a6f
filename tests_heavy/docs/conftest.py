import os

import pytest

from dbt_ledger import load
from dbt_ledger.ingest.demo import HISTORY
from support.postgres import postgres_server, postgres_url  # noqa: F401

os.environ |= {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
for name in ("DBT_LEDGER_DB", "DBT_LEDGER_ENV"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def demo_db(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.duckdb"
    load(HISTORY, db=path)
    return path
