"""Kill loads at seeded moments, and check what they leave."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress

from dbt_ledger import load
from support.answers import all_answers
from support.history import invocation, rows, write_folder
from support.nodes import generic_test, model

VIEWS = ["invocations", "artifacts", "nodes", "runs", "columns", "failing_tests", "slowest_models", "coverage_history"]
# These nights are small enough for one batch, and a load of large ones has several.
_A_COMMIT_PER_FOLDER = "from dbt_ledger import cli, ingest; ingest.loop.BATCH_BYTES = 1; cli.main()"
_STORED = """
    select dbt_invocation_id, kind,
        (select count(*) from _ledger.entries where entries.file_id = files.file_id),
        (select count(*) from _ledger.results where results.file_id = files.file_id),
        (select count(*) from _ledger.catalog_entries where catalog_entries.file_id = files.file_id)
    from _ledger.files
"""


def write_nights(tree, nights, models):
    for day in range(1, nights + 1):
        nodes = [
            model(f"m{number}", sql=f"select {number} + {day * (number % 3)}", columns=["id"])
            for number in range(models)
        ]
        tests = [generic_test("unique", node, "id") for node in nodes]
        artifacts = invocation(
            f"2026-03-{day:02}",
            nodes=nodes + tests,
            results=[(node, "success") for node in nodes] + [(test, "fail") for test in tests],
            catalog=[(node, {"id": "INT"}) for node in nodes],
        )
        write_folder(tree / f"night-{day:02}", artifacts)
    return tree


class Trial:
    """A tree of nights, with how long a whole load of it takes and what it gives."""

    def __init__(self, root, nights=6, models=60):
        self.root, self.tree = root, write_nights(root / "tree", nights, models)
        started = time.monotonic()
        subprocess.run(self.command(root / "whole.duckdb"), check=True, capture_output=True)
        self.seconds = time.monotonic() - started
        self._stored = set(rows(root / "whole.duckdb", _STORED))
        self._answers = all_answers(root / "whole.duckdb", VIEWS)

    def command(self, db):
        return [sys.executable, "-c", _A_COMMIT_PER_FOLDER, "load", self.tree, "--db", db, "--no-lineage"]

    def kill_and_recover(self, fraction):
        """Return how many invocations the killed load had stored; None if it had made no ledger yet."""
        folder = self.root / "killed"
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(subprocess.TimeoutExpired):  # It sends SIGKILL.
            subprocess.run(self.command(folder / "ledger.duckdb"), timeout=fraction * self.seconds, capture_output=True)
        return self.check_and_recover(folder / "ledger.duckdb")

    def check_and_recover(self, db):
        survivors = None
        if db.exists():
            stored = set(rows(db, _STORED))
            ids = {row[0] for row in stored}
            assert stored == {row for row in self._stored if row[0] in ids}
            assert {row[0] for row in rows(db, "select invocation_id from invocations")} == ids
            survivors = len(ids)
        load(self.tree, db=db, lineage=False)
        assert all_answers(db, VIEWS) == self._answers
        return survivors
