"""A problem ends only on evidence."""

import pytest

from dbt_ledger import load
from support.history import invocation, write_folder
from support.nodes import generic_test, model
from support.verdict import every, green, problems

pytestmark = pytest.mark.slow

ORDERS, USERS = model("orders", sql="select 'orders'"), model("users")
UNIQUE = generic_test("unique", ORDERS, "id")
HOOK = "operation.shop.shop-on-run-end-0"
NOW = "2026-03-03 12:00"


@pytest.fixture
def history(history):
    history.nodes = [ORDERS, USERS, UNIQUE]
    return history


@pytest.mark.parametrize(
    ("command", "stands"), [("compile", True), ("generate", True), ("run", True), ("build", False)]
)
def test_only_its_own_job_shows_that_a_failing_node_is_gone(history, command, stands):
    history.add("2026-03-02", results=[(ORDERS, "error"), (UNIQUE, "skipped"), (USERS, "success")])
    history.add("2026-03-03", nodes=[USERS], results=green(USERS), command=command)

    assert problems(history, NOW) == [("failed", "orders")] * stands


def test_a_renamed_model_keeps_its_problem_and_its_streak(history):
    renamed = model("purchases", sql="select 'orders'")
    history.add("2026-03-01", nodes=[ORDERS, USERS], results=[(ORDERS, "error"), *green(USERS)])
    [(problem_id,)] = problems(history, NOW, "problem_id")

    history.add("2026-03-02", nodes=[renamed, USERS], results=green(USERS))
    assert problems(history, NOW, "problem_id, name") == [(problem_id, "purchases")]

    history.add("2026-03-03", nodes=[renamed, USERS], results=[(renamed, "error")])
    assert problems(history, NOW, "problem_id, consecutive_failures") == [(problem_id, 2)]


def test_a_run_cut_short_stands_until_its_nodes_have_run(history):
    history.add("2026-03-02", results=green(USERS), args={"select": []})
    history.add("2026-03-02 01:00", results=[], args={"invocation_command": "dbt retry"})
    history.add("2026-03-02 02:00", results=green(ORDERS))
    assert problems(history, NOW, "kind, blocked_unique_ids") == [("cut_short", [UNIQUE["unique_id"]])]

    history.add("2026-03-02 03:00", results=green(UNIQUE))
    assert problems(history, NOW) == []


@pytest.mark.parametrize("selection", ["state:modified+", "result:error+", "source_status:fresher+"])
def test_a_selection_by_state_is_never_called_cut_short(history, selection):
    history.add("2026-03-02", results=green(USERS), args={"select": [selection]})

    assert problems(history, NOW) == []


def test_a_failed_hook_must_pass_in_a_run_of_the_same_nodes(history):
    everything = green(ORDERS, USERS, UNIQUE)
    history.add("2026-03-02", results=[*everything, (HOOK, "error")])
    history.add("2026-03-02 00:10", results=[], args={"invocation_command": "dbt retry"})
    history.add("2026-03-02 05:00", results=[*green(USERS), (HOOK, "success")])
    assert problems(history, NOW, "kind, unique_id") == [("failed", HOOK)]

    history.add("2026-03-03", results=[*everything, (HOOK, "success")])
    assert problems(history, NOW) == []


@pytest.mark.parametrize(("runs", "stands"), [(1, False), (2, True)])
def test_a_failed_operation_lapses_only_if_it_was_run_once(history, runs, stands):
    for day in range(1, runs + 1):
        history.add(f"2026-03-0{day}", results={"macro.shop.grant": "error"}, command="run-operation")
    history.add("2026-03-03", results=green(ORDERS, USERS, UNIQUE))
    assert problems(history, NOW) == [("failed", "grant")]

    history.add("2026-03-12", results=green(ORDERS, USERS, UNIQUE))
    assert problems(history, "2026-03-12") == [("failed", "grant")] * stands


def test_a_failed_operation_that_also_ran_before_a_move_does_not_lapse(history):
    for number, night in enumerate(every("2026-03-02 02:00", 20, days=1)):
        history.add(night, results=green(ORDERS, USERS, UNIQUE), schema="old" if number < 8 else "new", label="prod")
    for day, schema, status in (("03", "old", "success"), ("12", "new", "error")):
        grant = {"macro.shop.grant": status}
        history.add(f"2026-03-{day} 09:00", results=grant, command="run-operation", schema=schema, label="prod")

    assert problems(history, "2026-03-21 09:00") == [("failed", "grant")]


def test_a_one_off_failure_keeps_its_end_after_its_schema_has_moved(history):
    for number, night in enumerate(every("2026-03-02 02:00", 20, days=1)):
        history.add(night, results=green(ORDERS, USERS, UNIQUE), schema="old" if number < 12 else "new", label="prod")
    grant = {"macro.shop.grant": "error"}
    history.add("2026-03-03 09:00", results=grant, command="run-operation", schema="old", label="prod")

    assert history.rows("select day(resolved_at), ending from incidents where kind = 'failed'") == [(10, "lapsed")]


def test_commands_that_share_a_run_id_are_one_job_run_however_far_apart(history, tmp_path):
    for number, (node, status) in enumerate([(ORDERS, "error"), (USERS, "success")]):
        artifacts = invocation(f"2026-03-02 0{2 * number}:00", nodes=history.nodes, results=[(node, status)])
        load(write_folder(tmp_path / f"task-{number}", artifacts), db=history.db, job="nightly", run_id="7")

    assert history.rows("select job, run_id, invocation_count, final_outcome from job_runs") == [
        ("nightly", "7", 2, "failure")
    ]


@pytest.mark.parametrize("retry_count", [1, 2, 3])
def test_a_retry_that_died_owes_only_what_the_first_try_left_undone(history, retry_count):
    history.add("2026-03-02 02:00", results=green(USERS), args={"select": []}, label="prod")
    for moment in every("2026-03-02 02:05", retry_count, minutes=5):
        history.add_death(moment, "dbt retry", label="prod")
    history.add("2026-03-02 09:00", results=green(ORDERS), label="prod")
    assert problems(history, NOW, "kind, blocked_unique_ids") == [("died", [UNIQUE["unique_id"]])]

    history.add("2026-03-02 10:00", results=green(UNIQUE), command="test", label="prod")
    assert problems(history, NOW) == []


def test_the_test_of_a_renamed_model_is_not_late_under_a_command_that_was_reworded_with_it(history):
    renamed = model("purchases", sql="select 'orders'")
    new_test = generic_test("not_null", renamed, "key")

    def night(day, table, test, *, tests_run=True):
        given = {"nodes": [table, USERS, test], "args": {"select": [table["name"]], "indirect_selection": "eager"}}
        history.add(f"2026-03-{day:02} 02:00", results=green(table), command="run", **given)
        if tests_run:
            history.add(f"2026-03-{day:02} 02:02", results=green(test), command="test", **given)

    for day in range(2, 12):
        night(day, ORDERS, UNIQUE, tests_run=day < 11)
    night(12, renamed, new_test)

    assert problems(history, "2026-03-12 09:00") == []


@pytest.mark.parametrize("by_hand_at", ["2026-03-22 15:00", "2026-03-27 15:00"])
def test_a_deleted_model_is_not_late_under_a_reworded_weekly_command_that_was_first_run_by_hand(history, by_hand_at):
    for monday in every("2026-03-02 02:00", 4, days=7):
        history.add(monday, nodes=[ORDERS, USERS], results=green(ORDERS, USERS))
    reworded = {"nodes": [USERS], "results": green(USERS), "args": {"select": ["users"]}}
    history.add(by_hand_at, **reworded)
    history.add("2026-03-30 05:00", **reworded)

    assert problems(history, "2026-03-31 09:00") == []


@pytest.mark.parametrize("old_branch", ["has the old name", "has neither"])
@pytest.mark.parametrize(("status", "left"), [("error", [("purchases", 2)]), ("success", [])])
def test_an_old_branch_does_not_undo_the_rename_of_a_failing_model(history, old_branch, status, left):
    renamed = model("purchases", sql="select 'orders'")
    history.add("2026-03-02 02:00", nodes=[ORDERS, USERS], results=green(ORDERS, USERS))
    history.add("2026-03-03 02:00", nodes=[ORDERS, USERS], results=[(ORDERS, "error"), (USERS, "success")])
    history.add("2026-03-04 02:00", nodes=[renamed, USERS], results=[(renamed, status), (USERS, "success")])
    nodes = [ORDERS, USERS] if old_branch == "has the old name" else [USERS]
    history.add("2026-03-04 05:00", nodes=nodes, results=green(USERS), command="run", args={"select": ["users"]})

    assert problems(history, "2026-03-04 09:00", "name, consecutive_failures") == left


def test_an_old_branch_does_not_bring_back_the_failure_of_a_deleted_model(history):
    history.add("2026-03-03 02:00", nodes=[ORDERS, USERS], results=[(ORDERS, "error"), (USERS, "success")])
    history.add("2026-03-04 02:00", nodes=[USERS], results=green(USERS))
    history.add("2026-03-04 05:00", nodes=[ORDERS, USERS], results=green(USERS), command="run")

    assert problems(history, "2026-03-04 09:00") == []


def test_a_failing_model_leaves_with_a_reworded_job_that_first_missed_some_nights(history):
    for night in every("2026-03-02 02:00", 8, days=1):
        history.add(night, nodes=[ORDERS, USERS], results=[(ORDERS, "error"), (USERS, "success")])
    history.add("2026-03-13 02:00", nodes=[USERS], results=green(USERS), args={"select": ["users"]})

    assert problems(history, "2026-03-13 09:00") == []


def test_a_deleted_model_that_a_merge_ran_last_leaves_with_the_next_nightly(history):
    for night in every("2026-03-02 02:00", 8, days=1):
        history.add(night, nodes=[ORDERS, USERS], results=green(ORDERS, USERS))
    merge = {"select": ["state:modified+"]}
    history.add("2026-03-09 12:00", nodes=[ORDERS, USERS], results=[(ORDERS, "error")], args=merge)
    history.add("2026-03-10 02:00", nodes=[USERS], results=green(USERS))
    assert problems(history, "2026-03-10 09:00") == []

    history.add("2026-03-10 12:00", nodes=[USERS], results=green(USERS), args=merge)
    assert history.rows("select hour(resolved_at), ending from incidents where kind = 'failed'") == [(2, "removed")]


def test_a_failing_model_that_is_renamed_after_a_run_of_an_old_branch_keeps_its_incident(history):
    renamed, report = model("purchases", sql="select 'orders'"), model("report", sql="select 'report'")
    history.add("2026-03-02 02:00", nodes=[ORDERS, USERS, report], results=[(ORDERS, "error"), *green(USERS, report)])
    history.add("2026-03-02 09:00", nodes=[USERS], results=green(USERS), command="run")
    history.add("2026-03-03 02:00", nodes=[renamed, USERS, report], results=[(renamed, "error"), *green(USERS, report)])

    assert history.rows("select day(opened_at), resolved_at from incidents") == [(2, None)]


def test_a_deleted_model_is_not_late_although_the_merges_last_saw_it(history):
    for night in every("2026-03-02 02:00", 8, days=1):
        history.add(night, nodes=[ORDERS, USERS], results=green(ORDERS, USERS))
    merge = {"select": ["state:modified+"]}
    history.add("2026-03-09 12:00", nodes=[ORDERS, USERS], results=green(ORDERS), args=merge)
    history.add("2026-03-09 16:00", nodes=[ORDERS, USERS], results=green(USERS), args=merge)
    history.add("2026-03-10 02:00", nodes=[USERS], results=green(USERS))

    assert problems(history, "2026-03-10 09:00") == []


def test_an_old_branch_that_has_a_removed_model_does_not_end_the_failure_of_a_newer_one(history):
    legacy = model("legacy", sql="select 'legacy'")

    def project(*inputs):
        return [*inputs, USERS, model("report", sql=f"select {len(str(inputs))}", parents=inputs)]

    history.add("2026-03-02 02:00", nodes=project(legacy), results=green(*project(legacy)))
    history.add("2026-03-03 02:00", nodes=project(), results=green(*project()))
    history.add("2026-03-04 02:00", nodes=project(ORDERS), results=[(ORDERS, "error"), *green(*project())])
    history.add("2026-03-04 11:00", nodes=project(legacy), results=green(*project(legacy)), command="run")

    assert problems(history, "2026-03-04 12:00") == [("failed", "orders")]


def test_an_old_branch_that_is_run_before_a_stopped_jobs_hour_does_not_remove_its_tables(history):
    history.nodes = [ORDERS, USERS]
    for night in every("2026-04-06 02:00", 10, days=1):
        history.add(night, results=green(ORDERS, USERS))
    history.add("2026-04-18 00:40", nodes=[ORDERS], results=green(ORDERS), args={"select": ["orders"]})

    assert problems(history, "2026-04-18 03:00", "kind, blocked_unique_ids") == [("late", ["model.shop.users"])]
