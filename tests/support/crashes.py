"""Kill commands at seeded moments, and check what a reader sees before anything runs again."""

import lzma
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from dbt_ledger import connect, load
from dbt_ledger.history.opening import open_for_reading
from dbt_ledger.ingest.sources.pending.folder import waiting
from dbt_ledger.store.connection import read_file
from support.command import dbt_ledger
from support.history import invocation, write_folder
from support.nodes import generic_test, model

LEAK = "555-0100-leak"
_FORMAT_1 = Path(__file__).parents[1] / "store" / "formats" / "spoiled-1.duckdb.xz"
# It forks for each line of input, which spares a start-up, and prints the child's id and then how it ended.
# Given a step, the child kills itself before that line of a swap, counting each line once. Step 0 only counts them.
# These nights are small enough for one batch, and a load of large ones has several.
_FORKER = """
import io, os, shlex, sys
from dbt_ledger import cli, ingest
cli.application()
ingest.loop.BATCH_BYTES = 1
steps = set()
def count_step(frame, event, _):
    if not frame.f_code.co_filename.endswith(("store/swapping.py", "store/claims.py", "store/connection.py")):
        return None
    if event == "line" and (steps or frame.f_code.co_name == "_attach_copy"):
        steps.add((frame.f_code.co_filename, frame.f_lineno, frame.f_back.f_code.co_name))
        if len(steps) == int(step):
            os.kill(os.getpid(), 9)
    return count_step
for line in sys.stdin:
    if not (child := os.fork()):
        step, value, *sys.argv[1:] = shlex.split(line)
        sys.settrace(None if step == "None" else count_step)
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(value), io.StringIO(), io.StringIO()
        try:
            cli.main()
        except SystemExit as stop:
            with open("steps", "w") as file:
                file.write(str(len(steps)))
            os._exit(stop.code or 0)
        finally:
            os._exit(99)
    print(child, flush=True)
    print(os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT).si_status, flush=True)
    sys.stdin.readline()
    os.wait()
"""
_SEEN = """
    select
        invocation_id,
        list_sort(list(kind)),
        (select count(*) from nodes where nodes.invocation_id = artifacts.invocation_id),
        (select count(*) from runs where runs.invocation_id = artifacts.invocation_id)
    from artifacts where kind <> 'command' group by all
"""
_READ = """
    select (select count(*) from _ledger.results), md5(string_agg(definition, '' order by definition))
    from _ledger.definitions
"""


def write_nights(tree, nights, models, verdict="fail"):
    for day in range(1, nights + 1):
        nodes = [
            model(f"m{number}", sql=f"select {number} + {day * (number % 3)}", columns=["id"], description=LEAK)
            for number in range(models)
        ]
        tests = [generic_test("unique", node, "id") for node in nodes]
        artifacts = invocation(
            f"2026-03-{day:02}",
            nodes=nodes + tests,
            results=[(node, "success") for node in nodes] + [(test, verdict) for test in tests],
            catalog=[(node, {"id": "INT"}) for node in nodes],
            args={"select": ["state:modified"]},  # With no rhythm to keep, a prune has more to do.
        )
        write_folder(tree / f"night-{day:02}", artifacts)
    return tree


class Seen(NamedTuple):
    """What a reader sees."""

    invocations: dict
    unsettled_files: int
    standing_results: set
    leaks: int


def seen(db):
    with open_for_reading(db) as ledger:
        return Seen(
            {row[0]: row[1:] for row in ledger.rows(_SEEN)},
            ledger.value(
                """
                select count(*) from _ledger.files
                where not is_forgotten and file_id not in (select unnest(file_ids) from _ledger.invocations)
            """
            ),
            set(ledger.rows("select distinct invocation_id, outcome from node_status where outcome is not null")),
            ledger.value("select count(*) from _ledger.definitions where contains(definition, ?)", [LEAK]),
        )


class Trial:
    """One command on a ledger that exists, with what a reader sees before and after it, and how long it takes.

    With `has_reader`, the ledger is held read-only from before each attempt until after its recovery.
    """

    def __init__(self, root, command, *, has_reader=False):
        self._has_reader, self._readers = has_reader, ExitStack()
        self.root, self.command, self.db = root, command, root / "killed" / "ledger.duckdb"
        verdict = "pass" if command == "prune" else "fail"  # A prune keeps the nights whose failures still stand.
        *earlier, self._last = sorted(write_nights(root / "tree", 4, models=40, verdict=verdict).iterdir())
        self._start = root / "start.duckdb"
        if command == "migrate":
            self._start.write_bytes(lzma.decompress(_FORMAT_1.read_bytes()))
        else:
            load(*earlier[: 1 if command == "load" else None], db=self._start, lineage=False)
        self._forker = subprocess.Popen(
            [sys.executable, "-c", _FORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
            cwd=root,
        )
        self.before = seen(self._start)
        with read_file(self._start, 0) as start:
            self._first_read = start.rows(_READ)
        self.seconds = min(self._attempt(None)[1] for _ in range(2))
        self.after = seen(self.db)
        assert self.after != self.before

    def close(self):
        self._readers.close()
        self._forker.communicate()

    def words(self):
        target = self.db.with_name("target")
        # Only a load's first batch meets the reader, so that batch must bring a new night.
        nights = self._last if self._has_reader else self.root / "tree"
        return {
            "load": f"load {nights} --no-lineage --db {self.db}",
            "run": f"run --no-lineage --db {self.db} -- sh -c 'cp -r {self._last} {target}' dbt --target-path {target}",
            "redact": f"redact --yes --db {self.db}",
            "prune": f"prune --before 2026-03-03 --yes --db {self.db}",
            "migrate": f"load {self._last} --no-lineage --db {self.db}",
        }[self.command]

    def count_steps(self):
        self._attempt(None, step=0)
        return int((self.root / "steps").read_text())

    def kill_and_recover(self, fraction=None, step=None):
        """Return where the kill fell: `before`, `between` or `after` its commits, or `too late`."""
        was_killed, _ = self._attempt(fraction and fraction * self.seconds, step)
        now = seen(self.db)
        assert now.unsettled_files == 0
        if self.command == "load" and now not in (self.before, self.after):
            assert now.invocations.items() <= self.after.invocations.items()
            assert now.standing_results == {(max(now.invocations), outcome) for outcome in ("success", "failure")}
        else:
            assert now in (self.before, self.after)
        if self._has_reader:
            assert self._reader.rows(_READ) == self._first_read
            self._readers.close()
            # A new reader, so that the rerun must swap too.
            self._readers.enter_context(connect(self.db))
        self._recover()
        assert not self._has_reader or not list(self.db.parent.glob("*.fresh-*"))
        assert seen(self.db) == self.after
        assert waiting(self.db) == []
        assert self.command != "redact" or LEAK.encode() not in self.db.read_bytes()
        if not was_killed:
            self.seconds *= 0.9  # The machine is less busy than when it was timed.
            return "too late"
        self.seconds *= 1.005
        return "before" if now == self.before else "after" if now == self.after else "between"

    def _recover(self):
        if self.command == "run":  # Once it has set the night aside, the night must outlast its target folder.
            is_kept = waiting(self.db) or seen(self.db) == self.after
            load(self.root / "tree/night-01" if is_kept else self._last, db=self.db, lineage=False)
        else:
            done = dbt_ledger(*self.words().split(), stdin=LEAK)
            assert done.returncode == 0 or "does not hold" in done.stderr, done.stderr
            if "can go" in done.stdout:  # The kill came after the swap. Only a write removes its empty folder.
                assert not list(self.db.parent.glob("*.fresh-*/*"))
                load(self.root / "tree/night-03", db=self.db, lineage=False)

    def _attempt(self, seconds, step=None):
        self._readers.close()
        shutil.rmtree(self.db.parent, ignore_errors=True)
        self.db.parent.mkdir()
        shutil.copy(self._start, self.db)
        if self._has_reader:
            self._reader = self._readers.enter_context(read_file(self.db, 0))
        print(step, LEAK, self.words(), file=self._forker.stdin)
        child, started = int(self._forker.stdout.readline()), time.monotonic()
        if seconds is not None:
            time.sleep(seconds)
            os.kill(child, signal.SIGKILL)  # It is not reaped yet, so the id is still its own.
        ending = int(self._forker.stdout.readline())
        print(file=self._forker.stdin)
        assert ending in (0, signal.SIGKILL)
        return ending == signal.SIGKILL, time.monotonic() - started


def kill_at_steps(root, command, count):
    """Kill a command that has to swap, at this many evenly spread steps, or at each if it has no more."""
    trial = Trial(root, command, has_reader=True)
    try:
        last = trial.count_steps()
        steps = sorted({1 + (last - 1) * position // (count - 1) for position in range(count)})
        return Counter(trial.kill_and_recover(step=step) for step in steps)
    finally:
        trial.close()


def kill_many(root, command, count, random, *, has_reader=False):
    """Kill a command so many times. A kill that comes too late, as the machine gets less busy, is tried again."""
    trial, moments = Trial(root, command, has_reader=has_reader), Counter()
    try:
        while moments.total() - moments["too late"] < count and moments["too late"] < count + 20:
            moments[trial.kill_and_recover(random.uniform(0.02, 0.98))] += 1
        return moments
    finally:
        trial.close()
