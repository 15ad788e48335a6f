"""`label`, `redact`, `forget` and `prune`."""

import random
import shutil

import duckdb
import pytest

from dbt_ledger import load
from support.answers import all_answers, stored_text
from support.command import dbt_ledger, dbt_ledger_process
from support.history import rows
from support.holder import held
from support.nodes import generic_test, model, source

pytestmark = pytest.mark.slow

ORDERS, MONTHLY, FEED = model("orders"), model("monthly"), source("feed")
# Such runs teach no rhythm, which would keep the last of them.
UNSCHEDULED = {"select": ["state:modified"]}
UNIQUE = generic_test("unique", ORDERS, "id")
LEAK = "zq9-leaked-Value"


def test_label_corrects_one_invocation_or_a_whole_environment(history):
    history.nodes = [ORDERS]
    first = history.add("2026-03-01", label="prod")
    history.add("2026-03-02", label="prod")

    dbt_ledger("label", "staging", "2026-03-01", "--db", history.db)
    dbt_ledger("label", "production", "--env", "prod", "--db", history.db)
    load(first, db=history.db, env="prod")

    assert history.rows("select environment from invocations order by started_at") == [("staging",), ("production",)]
    assert dbt_ledger("label", "x", "2026-03", "--db", history.db).stderr.startswith("error: Several invocations")


def test_redact_removes_a_value_from_history_the_bytes_and_pending_files(history):
    def leaky(on):
        node = model("orders", sql=f"select '{LEAK}' -- {on}", description=LEAK, tags=[LEAK], columns={"id": LEAK})
        return history.add(on, nodes=[node], results=[(node, {"status": "error", "message": f"near {LEAK}"})])

    first, db = leaky("2026-03-01"), history.db
    assert LEAK.encode() in db.read_bytes()
    with held(db):
        dbt_ledger("load", leaky("2026-03-02"), "--db", db, "--wait", "0")
    db.chmod(0o640)

    unasked = dbt_ledger_process("redact", "--db", db, input=LEAK, start_new_session=True)
    assert (unasked.returncode, "1 value of results.message" in unasked.stdout) == (1, True)
    assert LEAK in stored_text(db)

    redacted = dbt_ledger("redact", "--yes", "--db", db, stdin=f"{LEAK}\n")
    assert LEAK.encode() not in db.read_bytes()
    load(first, db=db)

    assert LEAK not in redacted.stdout + redacted.stderr + stored_text(db)
    assert [row[0] for row in history.rows("select message from runs")] == ["near ***"] * 2
    assert db.stat().st_mode & 0o777 == 0o640


def test_forget_asks_first_then_leaves_the_answers_of_a_ledger_that_never_had_it(history, tmp_path, empty_ledger):
    kept = history.add("2026-03-01", nodes=[ORDERS, UNIQUE], results=[(UNIQUE, "fail")])
    mistake = history.add("2026-03-02", nodes=[ORDERS, UNIQUE, model("zq9", sql=LEAK)], results=[(UNIQUE, "pass")])
    later = history.add("2026-03-03", nodes=None, results=[(ORDERS, "success")])
    load(kept, later, db=(never := shutil.copy(empty_ledger, tmp_path / "never.duckdb")))

    declined = dbt_ledger("forget", "2026-03-02", "--db", history.db, stdin="n\n")
    assert (declined.returncode, "2026-03-02  build" in declined.stdout) == (1, True)
    assert history.rows("select count(*) from invocations") == [(3,)]

    dbt_ledger("forget", "2026-03-02", "--db", history.db, stdin="y\n")
    (mistake / "manifest.json").write_text((mistake / "manifest.json").read_text() + "\n")

    assert len(load(mistake, db=history.db).forgotten) == 2
    assert all_answers(history.db) == all_answers(never)
    assert "zq9" not in stored_text(history.db)
    assert b"zq9" not in history.db.read_bytes()


def test_prune_keeps_what_the_current_state_rests_on(history):
    history.nodes = [ORDERS, MONTHLY, UNIQUE, FEED]
    history.add("2026-01-01", results=[(ORDERS, "success"), (UNIQUE, "fail")], label="prod")
    history.add("2026-01-02", results=[(MONTHLY, "success"), (UNIQUE, "fail")])
    history.add("2026-01-03", catalog=[(ORDERS, {"id": "INT"})])
    history.add("2026-01-04", freshness=[(FEED, "error")])
    for day, status in ((5, "pass"), (6, "pass"), (7, "fail"), (8, "fail")):
        history.add(f"2026-01-0{day}", results=[(ORDERS, "success"), (UNIQUE, status)], args=UNSCHEDULED)
    history.add("2026-01-09", results=[(ORDERS, "success")], schema="dbt_dev")
    history.add("2026-03-01", results=[(ORDERS, "success"), (UNIQUE, "fail")])
    current = ["current_nodes", "current_columns", "coverage", "slowest_models"]
    before = all_answers(history.db, current)

    pruned = dbt_ledger("prune", "--before", "2026-02-01", "--yes", "--db", history.db)
    load(*history.root.glob("target-*"), db=history.db)

    # The 1st and the 6th show how things stood before the two open incidents, and the 8th is part of one.
    assert pruned.stdout.endswith("Pruned 1 invocation.\n")
    assert history.rows("select list(day(started_at) order by started_at) from invocations") == [
        ([1, 2, 3, 4, 6, 7, 8, 9, 1],)
    ]
    assert all_answers(history.db, current) == before
    assert history.rows("select environment, day(failing_since), day(last_passed_at) from failing_tests") == [
        ("prod", 7, 6)
    ]


def test_prune_shrinks_the_file(history):
    for day in range(1, 6):
        history.add(f"2026-03-0{day}", nodes=[model("orders", compiled_code=random.Random(day).randbytes(2**20).hex())])
    before = history.db.stat().st_size

    dbt_ledger("prune", "--before", "2026-03-05", "--yes", "--db", history.db)

    assert history.db.stat().st_size < before - 3 * 2**20


def test_prune_keeps_missing_batches_and_standing_skips_and_opens_no_filled_gap(history):
    def batches(built, failed=()):
        spans = {
            name: [[f"2026-03-0{day}T00:00:00", f"2026-03-0{day + 1}T00:00:00"] for day in days]
            for name, days in (("successful", built), ("failed", failed))
        }
        return ORDERS, {"status": "partial success" if failed else "success", "batch_results": spans}

    history.nodes = [ORDERS, MONTHLY]
    nights = [
        [batches([1]), (MONTHLY, "success")],
        [batches([1], failed=[2, 3])],
        [batches([3])],
        [batches([4]), (MONTHLY, "skipped")],
        [batches([5])],
        [batches([6])],
    ]
    history.add("2026-02-28", results=nights[0], args=UNSCHEDULED)
    for day, results in enumerate(nights, start=1):
        history.add(f"2026-03-0{day}", results=results, args=UNSCHEDULED)
    before = all_answers(history.db, ["failed_batches", "node_status", "root_causes"])

    pruned = dbt_ledger("prune", "--before", "2026-03-06", "--yes", "--db", history.db)

    assert pruned.stdout.endswith("Pruned 1 invocation.\n")
    assert len(before["failed_batches"]) == 1
    assert all_answers(history.db, list(before)) == before


def test_label_says_when_other_invocations_follow(history):
    for day in (1, 2, 3):
        history.add(f"2026-03-0{day}", nodes=[ORDERS])

    assert (
        "2 unnamed invocations from the same place"
        in dbt_ledger("label", "prod", "2026-03-03", "--db", history.db).stdout
    )


def test_a_prune_with_nothing_to_remove_finishes_the_erasure_of_one_that_was_killed(history):
    history.add("2026-03-02", nodes=[model("a")], results=[(model("a"), "success")])
    db = history.db
    with duckdb.connect(db) as connection:
        connection.execute("update _ledger.ledger set has_text_to_erase = true")

    assert "can go" in dbt_ledger("prune", "--before", "2026-03-01", "--yes", "--db", db).stdout
    assert rows(db, "select has_text_to_erase from _ledger.ledger") == [(False,)]
