"""A ledger gives the same rows under every DuckDB that we support, whichever of them wrote it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from dbt_ledger.ingest.demo import HISTORY

CHECKOUT = Path(__file__).parents[2]
# Plain DuckDB, as in a shell or a BI driver.
READ_ALL = """
import duckdb, json, sys
assert duckdb.__version__.startswith(sys.argv[2])
ledger = duckdb.connect(sys.argv[1], read_only=True, config={"autoinstall_known_extensions": False})
ledger.execute("set enable_progress_bar = false")
views = ledger.execute("select relation from help where kind = 'view'").fetchall()
rows = "select md5(to_json(t)) from (select columns(lambda name: name <> 'loaded_at') from {}) as t order by all"
print(json.dumps({view: ledger.execute(rows.format(view)).fetchall() for (view,) in views}))
"""


def python(version, *arguments):
    command = [CHECKOUT / f".venv-duckdb-{version}/bin/python", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def differing_views(one, other):
    assert one.keys() == other.keys()
    return [view for view in one if one[view] != other[view]]


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    inputs = filter(None, [HISTORY, os.environ.get("DBT_LEDGER_CORPUS")])
    folder, paths = tmp_path_factory.mktemp("versions"), list(inputs)

    def read(writer, reader):
        if not (db := folder / f"written-{writer}.duckdb").exists():
            python(writer, "-m", "dbt_ledger", "load", *paths, "--db", db)
        return json.loads(python(reader, "-c", READ_ALL, db, reader))

    expected = read("2.0", "2.0")
    assert expected["failing_tests"]
    return read, expected


@pytest.mark.parametrize(("writer", "reader"), [("2.0", "1.4"), ("2.0", "1.5"), ("1.4", "2.0"), ("1.5", "1.5")])
def test_every_view_gives_the_same_rows(answers, writer, reader):
    read, expected = answers

    assert differing_views(read(writer, reader), expected) == []
