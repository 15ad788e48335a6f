import gzip
import json
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from dbt_ledger.artifacts.flatten.manifest import ENTRY_SECTIONS, VOLATILE_KEYS
from support.command import dbt_ledger
from support.history import rows
from support.nodes import macro, model, seed

ORDERS, USERS, PLANS = model("orders"), model("users"), seed("plans")
EDITED = model("orders", sql="select 2 as id")
RETRY = {"invocation_command": "dbt retry"}


def green(*nodes):
    return [(node, "success") for node in nodes]


def state(history, *args):
    return dbt_ledger("state", "--db", history.db, "--out", history.root / "state", *args)


def chosen(history, *args):
    done = state(history, *args)
    assert done.returncode == 0, done.stderr
    return json.loads((history.root / "state" / "manifest.json").read_text())["metadata"]["invocation_id"]


@pytest.fixture
def history(history):
    history.nodes = [ORDERS, USERS, PLANS]
    return history


def test_runs_that_leave_an_edit_unbuilt_are_passed_over(history):
    history.add("2026-03-01", results=green(ORDERS, USERS, PLANS))
    history.nodes = [EDITED, USERS, PLANS]
    history.add("2026-03-02", results=[(EDITED, "error"), *green(USERS, PLANS)])
    history.add("2026-03-03", results=green(PLANS), command="seed")
    history.add("2026-03-04", results=green(USERS), command="run")
    history.add("2026-03-05", results=green(EDITED), args={"empty": True})
    history.add("2026-03-06", results=green(EDITED, USERS), command="generate")

    assert chosen(history) == "2026-03-01"
    assert "2026-03-04) has definitions that were never built: model.shop.orders" in state(history).stderr
    assert chosen(history, "--latest") == "2026-03-06"
    assert chosen(history, "--invocation", "2026-03-02") == "2026-03-02"


def test_an_edit_built_by_one_job_makes_a_later_partial_job_good(history):
    history.add("2026-03-01", results=green(ORDERS, USERS, PLANS))
    history.add("2026-03-02", nodes=[EDITED, USERS, PLANS], results=[*green(EDITED), (USERS, "error")])
    described = EDITED | {"description": "No reason to rebuild."}
    history.add("2026-03-03", nodes=[described, USERS, PLANS], results=green(PLANS), command="seed")

    assert chosen(history) == "2026-03-03"


def test_retries_count(history):
    history.add("2026-03-01", results=green(ORDERS, USERS, PLANS))
    history.nodes = [EDITED, USERS, PLANS]
    history.add("2026-03-02", results=[*green(EDITED, PLANS), (USERS, "error")])
    history.add("2026-03-02T00:10", results=green(USERS), args=RETRY)
    history.add("2026-03-03", results=[(EDITED, "error"), (USERS, "error")])
    history.add("2026-03-03T00:10", results=[*green(EDITED), (USERS, "error")], args=RETRY)

    assert chosen(history) == "2026-03-02T00:10"


@pytest.mark.parametrize("edited", ["macro", "ephemeral parent", "new model", "seed"])
def test_what_else_must_have_been_built(history, edited):
    def project(edit):
        cents = macro("cents", "/ 10" if edit == "macro" else "/ 100")
        base = model("base", materialized="ephemeral", sql=f"select {int(edit == 'ephemeral parent')}")
        orders = model("orders", parents=[base], macros=[cents["unique_id"]])
        plans = seed("plans", checksum={"checksum": str(edit == "seed")})
        return [cents, base, orders, USERS, plans, *([model("new")] if edit == "new model" else [])]

    history.add("2026-03-01", nodes=project(None), results=green(ORDERS, USERS, PLANS))
    history.add("2026-03-02", nodes=project(None), results=green(USERS))
    history.add("2026-03-03", nodes=project(edited), results=green(USERS))
    history.add("2026-03-04", nodes=project(edited), results=green(USERS))
    assert chosen(history) == "2026-03-02"

    history.add("2026-03-05", nodes=project(edited), results=green(ORDERS, PLANS, model("new")))
    history.add("2026-03-06", nodes=project(edited), results=green(USERS))
    assert chosen(history) == "2026-03-06"


def test_a_first_state_needs_most_models_built_and_none_broken(history):
    manual = model("manual")
    history.nodes = [ORDERS, USERS, manual, PLANS]
    history.add("2026-03-01", results=green(PLANS), command="seed")
    refused = state(history)
    assert (refused.returncode, "too little had been built" in refused.stderr) == (1, True)
    assert not (history.root / "state").exists()

    history.add("2026-03-02", results=green(ORDERS, USERS))
    history.add("2026-03-03", results=[(manual, "error")])
    history.add("2026-03-04", results=green(ORDERS, USERS))
    assert chosen(history) == "2026-03-02"
    assert "has never run model.shop.manual" in state(history).stderr


def test_a_build_whose_manifest_was_overwritten_proves_nothing(history):
    history.add("2026-03-01", results=green(ORDERS, USERS, PLANS))
    history.add("2026-03-02", nodes=None, results=green(ORDERS, USERS, PLANS))
    history.add("2026-03-03", nodes=[EDITED, USERS, PLANS], results=green(PLANS), command="seed")

    assert chosen(history) == "2026-03-01"
    assert "has no manifest of dbt build of 2026-03-02" in state(history, "--invocation", "2026-03-02").stderr


def test_age_is_told_and_limited_by_the_wall_clock(history):
    start = datetime.now(UTC).replace(tzinfo=None) - timedelta(hours=30)
    history.add(start.isoformat(), results=green(ORDERS, USERS, PLANS))

    too_old = state(history, "--max-age", "1d")
    assert (too_old.returncode, "30.0 h old, past --max-age (24.0 h)" in too_old.stderr) == (1, True)
    assert not (history.root / "state").exists()
    assert state(history, "--max-age", "36h").stdout.endswith("It is 30.0 h old.\n")
    assert state(history, "--max-age", "soon").returncode == 2


def test_masked_nodes_and_the_callers_of_masked_macros_are_named(history):
    url = "select 'https://etl:hunter2hunter2@example.com'"
    secret = macro("connect", url)
    nodes = [model("orders", sql=url, compiled_code="select 'from the environment'"), secret, PLANS]
    history.add("2026-03-01", nodes=[*nodes, model("users", macros=[secret["unique_id"]])])

    named = state(history, "--latest").stderr.split("modified:")[1].split()

    assert named == ["macro.shop.connect", "model.shop.orders", "model.shop.users"]
    written = (history.root / "state" / "manifest.json").read_text()
    assert "hunter2" not in written
    assert "from the environment" not in written


def test_an_unusable_out_folder_is_refused(history):
    target = history.add("2026-03-01", results=green(ORDERS, USERS, PLANS))
    (target / "partial_parse.msgpack").touch()

    assert "dbt's own target folder" in state(history, "--out", target).stderr
    assert "cannot be written" in state(history, "--out", target / "manifest.json").stderr


def test_every_real_manifest_comes_back_whole(corpus, corpus_db, tmp_path):
    def lasting(entry):
        dropped = (*VOLATILE_KEYS, "compiled_code", "compiled_sql")
        kept = {key: value for key, value in entry.items() if key not in dropped}
        if macros := kept.get("depends_on", {}).get("macros"):
            kept["depends_on"] |= {"macros": [macro for macro in macros if macro]}
        return kept

    found = "select invocation_id from artifacts where kind = 'manifest' and generated_at = ? and schema_version = ?"
    for path in sorted(corpus.glob("*/manifest.json.gz")):
        original = json.loads(gzip.decompress(path.read_bytes()))
        generated_at = msgspec.convert(original["metadata"]["generated_at"], datetime).replace(tzinfo=None)
        version = int(original["metadata"]["dbt_schema_version"].rpartition("/v")[2].removesuffix(".json"))
        if not (stored := rows(corpus_db, found, [generated_at, version])):
            # Two manifests with one id and time are one invocation's, and only the fuller is in use.
            assert rows(corpus_db, "select 1 from artifacts where generated_at = ?", [generated_at]), path
            continue
        [(invocation_id,)] = stored
        done = dbt_ledger("state", "--db", corpus_db, "--invocation", invocation_id, "--out", tmp_path)
        assert done.returncode == 0, done.stderr
        written = json.loads((tmp_path / "manifest.json").read_text())
        for section in ENTRY_SECTIONS:
            assert list(written.get(section, {})) == list(original.get(section) or {}), path
            for key, entry in (original.get(section) or {}).items():
                assert key in done.stderr or lasting(written[section][key]) == lasting(entry), path
