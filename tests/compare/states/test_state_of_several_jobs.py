"""`state` where the last job is not the one that built a node."""

import json

import pytest

from support.command import dbt_ledger
from support.nodes import model
from support.verdict import green

ORDERS, USERS = model("orders", sql="select 'orders'"), model("users")
HEAVY = model("heavy", sql="select 'heavy'")
HEAVY_OFF = model("heavy", sql="select 'heavy'", config={"enabled": False})
BOTH = green(ORDERS, USERS)


@pytest.fixture
def history(history):
    history.nodes = [ORDERS, USERS]
    return history


def state_nodes(history):
    done = dbt_ledger("state", "--db", history.db, "--out", history.root / "state")
    assert done.returncode == 0, done.stderr
    return json.loads((history.root / "state/manifest.json").read_text())["nodes"]


def test_state_has_a_model_that_only_the_last_jobs_vars_disable(history):
    history.add("2026-03-02 02:00", nodes=[ORDERS, USERS, HEAVY], results=[*BOTH, *green(HEAVY)])
    history.add("2026-03-02 09:00", nodes=[ORDERS, USERS, HEAVY_OFF], results=BOTH, args={"vars": {"light": 1}})
    assert state_nodes(history).get("model.shop.heavy", {}).get("config", {}).get("enabled")


def test_state_doubts_a_model_after_a_failed_build_of_code_since_reverted(history):
    edited = model("orders", sql="select 'other'")
    history.add("2026-03-02 02:00", results=BOTH)
    history.add("2026-03-03 02:00", nodes=[edited, USERS], results=[(edited, "error"), *green(USERS)])
    history.add("2026-03-03 09:00", results=green(USERS))
    assert state_nodes(history)["model.shop.orders"]["raw_code"] != ORDERS["raw_code"]


def test_state_doubts_a_model_that_an_empty_run_replaced_with_other_code(history):
    edited = model("orders", sql="select 'other'")
    history.add("2026-03-02 02:00", results=BOTH)
    history.add("2026-03-03 02:00", nodes=[edited, USERS], results=green(edited), args={"empty": True})
    assert state_nodes(history)["model.shop.orders"]["raw_code"] != ORDERS["raw_code"]
