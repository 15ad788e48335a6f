"""The simulator's files, compared with those of real dbt for each kind of event."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import pytest
from dbt.cli.main import dbtRunner

from simulator.artifacts import RECORD, write_artifacts
from simulator.commands import DOCS, FRESHNESS, RUN_OPERATION, STATE_FOLDER, Command
from simulator.engine import CATALOG, MANIFEST, RESULTS, SOURCES, Conditions, Signal, invoke
from simulator.project import MACRO, shop
from simulator.real_project import write_project
from support.command import dbt_ledger

SHOP = shop("shop", has_ephemeral=True, has_hook=True)
BUILD, PUBLISH = Command("build", target="prod"), Command(RUN_OPERATION, macro=MACRO)
# These nodes have only one possible order, which decides what a cancel or --fail-fast leaves undone.
IN_ONE_ORDER = Command("build", ("+revenue", "forecast"), ("customers",))
ARGS = ("which", "select", "exclude", "vars", "target", "defer", "state", "fail_fast", "full_refresh", "macro")
NODE_KEYS = ("resource_type", "name", "schema", "relation_name", "fqn", "original_file_path", "tags", "checksum")
TEST_KEYS = ("attached_node", "column_name", "test_metadata")


def now():
    return datetime.now(UTC).replace(tzinfo=None)


def read_artifacts(folder, earlier_ids=()):
    paths = [folder / name for name in (MANIFEST, RESULTS, SOURCES, CATALOG)]
    files = {path.name: json.loads(path.read_text()) for path in paths if path.exists()}
    return {name: file for name, file in files.items() if file["metadata"]["invocation_id"] not in earlier_ids}


def what_matters(files, exit_code):
    """The parts of an invocation's artifacts on which a verdict can rest."""
    ids = {file["metadata"]["invocation_id"] for file in files.values()}
    facts = {"files": sorted(files), "ids": len(ids), "exit code": exit_code}
    if manifest := files.get(MANIFEST):
        nodes = manifest["nodes"] | manifest["sources"]
        facts |= {f"{key} {k}": node.get(k) for key, node in nodes.items() for k in NODE_KEYS + TEST_KEYS}
        facts.pop("operation.shop.shop-on-run-end-0 checksum", None)  # It is the checksum of dbt_project.yml.
        facts["parents"] = {key: sorted(parents) for key, parents in manifest["parent_map"].items()}
        facts["selectors"] = manifest["selectors"]
    if results := files.get(RESULTS):
        facts["results"] = {r["unique_id"]: (r["status"], r["failures"], len(r["timing"])) for r in results["results"]}
        facts["args"] = {key: results["args"].get(key) or None for key in ARGS}
    if sources := files.get(SOURCES):
        facts["sources"] = {r["unique_id"]: (r["status"], r["criteria"]) for r in sources["results"]}
    if catalog := files.get(CATALOG):
        facts["catalog"] = sorted(catalog["nodes"])
    return facts


class Twins:
    """Runs each command twice: in the simulator, and with real dbt."""

    def __init__(self, root, monkeypatch):
        self.root, self.monkeypatch = root, monkeypatch
        self.target, self.simulated = root / "target", root / "simulated"
        self.earlier_ids = set()  # dbt leaves behind the files that it does not write.

    def agree_on(self, command, project=SHOP, *, schema="analytics", retry_of=None, modified=(), **conditions):
        """Assert that files and exit code agree, and return the simulated invocation."""
        conditions = Conditions(**conditions)
        run = invoke(project, command, schema, now(), conditions, retry_of=retry_of, modified=modified)
        self.prepare(run, conditions)
        # dbt inspects the call stack at every command. Under pytest's deep one, that takes most of the time.
        with ThreadPoolExecutor() as fresh_stack:
            done = fresh_stack.submit(dbtRunner().invoke, [*run.argv[1:], "--log-level=none"]).result()
        self.compare(run, 2 if done.exception else int(not done.success))
        return run

    def agree_when_wrapped(self, command, interruption=None, hanging="", **conditions):
        """The same for a process under `dbt-ledger run`, which gets the signal while the model `hanging` runs."""
        conditions = Conditions(**conditions)
        run = invoke(SHOP, command, "analytics", now(), conditions, signal=interruption)
        self.prepare(run, conditions, hanging)
        # The shell writes down its process id, and then becomes dbt.
        wrapped = self.root / "bin" / "dbt"
        wrapped.parent.mkdir(exist_ok=True)
        wrapped.write_text(f'#!/bin/sh\necho $$ > dbt.pid\nexec "{Path(sys.executable).with_name("dbt")}" "$@"\n')
        wrapped.chmod(0o755)
        self.monkeypatch.setenv("PATH", str(wrapped.parent), prepend=os.pathsep)
        with subprocess.Popen(
            [sys.executable, "-m", "dbt_ledger", "run", "--db", "real.duckdb", "--", *run.argv],
            cwd=self.root,
            stdout=subprocess.PIPE,
            text=True,
            # A background job's children would otherwise ignore SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            for line in process.stdout:
                if interruption and "START" in line and f"analytics.{hanging} " in line:
                    time.sleep(1)
                    os.kill(int((self.root / "dbt.pid").read_text()), getattr(signal, interruption.name))
        self.compare(run, process.returncode)
        assert self.recorded("simulated.duckdb", self.simulated) == self.recorded("real.duckdb")
        return run

    def compare(self, run, exit_code):
        real = what_matters(read_artifacts(self.target, self.earlier_ids), exit_code)
        assert what_matters(read_artifacts(self.simulated), run.exit_code) == real

    def recorded(self, ledger, folder=None):
        """What a ledger knows of the invocation, which shows whether the two command records agree."""
        if folder:
            assert (folder / RECORD).exists()
            assert dbt_ledger("load", folder, "--db", self.root / ledger, "--no-lineage").returncode == 0
        with duckdb.connect(str(self.root / ledger), read_only=True) as connection:
            return connection.execute("select project, environment, command, exit_code from invocations").fetchall()

    def prepare(self, run, conditions, hanging=""):
        variables = write_project(run.project, conditions, now(), self.root)
        variables |= {"SIMULATED_SCHEMA": run.schema, "SIMULATED_HANGING": hanging, "PYTHONUNBUFFERED": "1"}
        for name, value in variables.items():
            self.monkeypatch.setenv(name, value)
        self.earlier_ids |= {file["metadata"]["invocation_id"] for file in read_artifacts(self.target).values()}
        shutil.rmtree(self.simulated, ignore_errors=True)
        write_artifacts(run, self.simulated, is_wrapped=True)


@pytest.fixture
def twins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")
    return Twins(tmp_path, monkeypatch)


def statuses(run):
    return {result.node.key: result.status for result in run.results}


def test_selections(twins):
    assert twins.agree_on(BUILD).exit_code == 0
    twins.agree_on(Command("run", ("tag:frequent",), flags=("--full-refresh",), vars=(("month", "2025-01"),)))
    twins.agree_on(Command("test", ("+orders", "customers")))
    twins.agree_on(Command("build", ("revenue+",), ("tag:weekly",)))
    twins.agree_on(Command("build", exclude=("tag:frequent",)))
    assert twins.agree_on(Command("test", ("forecast",))).results == []


def test_a_default_selector(twins):
    project = shop("shop", orders="incremental", default_excludes="weekly")

    assert "forecast" not in statuses(twins.agree_on(BUILD, project))
    assert "forecast" in statuses(twins.agree_on(Command("run", exclude=("customers",)), project))
    assert twins.agree_on(Command(FRESHNESS), project).results == []
    assert len(twins.agree_on(Command(FRESHNESS, ("source:*",)), project).results) == 2


def test_model_errors_and_retries(twins):
    twins.agree_on(BUILD, SHOP.edited("stg_orders", is_broken=True))
    twins.agree_on(Command("run"), erroring={"customers"})
    failed = twins.agree_on(BUILD, erroring={"orders"})
    failed = twins.agree_on(BUILD, retry_of=failed, erroring={"revenue"})

    assert twins.agree_on(BUILD, retry_of=failed).exit_code == 0


def test_bad_data(twins):
    twins.agree_on(BUILD, SHOP.edited("revenue_has_id", severity="warn"), bad_data={"revenue_has_id"})
    assert statuses(twins.agree_on(Command("test"), bad_data={"revenue_has_id"}))["revenue_has_id"] == "fail"
    assert statuses(twins.agree_on(BUILD, bad_data={"unique_order"}))["forecast"] == "skipped"


def test_fail_fast_and_its_retry(twins):
    command = Command("build", IN_ONE_ORDER.select, IN_ONE_ORDER.exclude, ("--fail-fast",))
    twins.agree_on(BUILD)
    failed = twins.agree_on(command, erroring={"orders"})

    assert statuses(failed)["int_orders"] == "skipped"
    assert twins.agree_on(command, retry_of=failed).exit_code == 0


def test_a_failed_hook_is_not_retried(twins):
    failed = twins.agree_on(BUILD, hook_fails=True)

    assert twins.agree_on(BUILD, retry_of=failed, hook_fails=True).exit_code == 0


def test_a_failed_operation_and_its_retry(twins):
    failed = twins.agree_on(PUBLISH, operation_fails=True)

    assert statuses(twins.agree_on(PUBLISH, retry_of=failed)) == {"operation": "success"}


def test_freshness(twins):
    stalled = {"raw_orders": now() - timedelta(hours=30), "raw_customers": now() - timedelta(hours=15)}

    assert twins.agree_on(Command(FRESHNESS)).exit_code == 0
    assert twins.agree_on(Command(FRESHNESS), stalled_since=stalled).exit_code == 1
    assert twins.agree_on(Command(FRESHNESS), uncheckable={"raw_orders"}).exit_code == 1
    assert twins.agree_on(Command(FRESHNESS), hook_fails=True).exit_code == 1


def test_commands_that_only_compile(twins):
    twins.agree_on(BUILD)
    broken = SHOP.edited("orders", is_broken=True)

    assert twins.agree_on(Command(DOCS), broken, hook_fails=True).exit_code == 0
    assert twins.agree_on(Command("compile", target="prod"), SHOP.without("customers")).exit_code == 0


@pytest.mark.parametrize(
    "command", [BUILD, Command("test"), Command(FRESHNESS), Command(DOCS), PUBLISH], ids=lambda c: c.verb
)
def test_an_outage(twins, command):
    assert twins.agree_on(command, outage=True).exit_code != 0


def test_renames_and_edited_tests(twins):
    project = SHOP.edited("customers", name="customers_renamed").edited("known_status", values=("new", "v1"))

    assert twins.agree_on(BUILD, project).exit_code == 0


@pytest.mark.parametrize("is_red", [False, True])
def test_a_pull_request(twins, is_red):
    twins.agree_on(BUILD)
    shutil.copytree(twins.target, twins.root / STATE_FOLDER)
    command = Command("build", ("state:modified+",), flags=("--defer",), target="prod")
    branch = SHOP.edited("revenue", revision=1, is_broken=is_red)

    assert twins.agree_on(command, branch, schema="pr_1", modified=["revenue"]).exit_code == is_red


def test_a_parse_error(twins):
    assert twins.agree_when_wrapped(BUILD, parse_error=True).files == ()


def test_a_mistyped_flag(twins):
    assert twins.agree_when_wrapped(Command("run", flags=("--ful-refresh",), target="prod")).files == ()


@pytest.mark.parametrize(("after_nodes", "hanging", "exit_code"), [(0, "stg_orders", 2), (1, "orders", 0)])
def test_a_cancel_and_a_retry_that_runs_nothing(twins, after_nodes, hanging, exit_code):
    cancelled = twins.agree_when_wrapped(IN_ONE_ORDER, Signal("SIGINT", after_nodes), hanging)
    retry = twins.agree_on(IN_ONE_ORDER, retry_of=cancelled)

    assert (retry.results, retry.exit_code) == ([], exit_code)


def test_a_kill(twins):
    assert twins.agree_when_wrapped(IN_ONE_ORDER, Signal("SIGKILL", 1), "orders").files == (MANIFEST,)
