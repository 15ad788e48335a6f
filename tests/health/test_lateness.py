"""Evidence ages. 2026-03-02 is a Monday."""

from random import Random

import pytest

from support.answers import differences_from_a_rebuild
from support.command import dbt_ledger
from support.nodes import exposure, generic_test, model, source
from support.verdict import check, every, green, problems

RAW = source("orders", error_after_hours=24)
ORDERS = model("orders", parents=[RAW])
REVENUE = model("revenue", parents=[ORDERS])
UNIQUE = generic_test("unique", REVENUE, "id")
NIGHTS = every("2026-03-02 02:00", 9, days=1)


@pytest.fixture
def history(history):
    history.nodes = [RAW, ORDERS, REVENUE, UNIQUE, exposure("sales", REVENUE)]
    return history


def add_nights(history, nights=NIGHTS, **given):
    for night in nights:
        history.add(night, results=green(ORDERS, REVENUE, UNIQUE), **given)


def test_a_dead_nightly_is_one_entry_with_its_victims_while_another_job_goes_on(history):
    add_nights(history)
    for noon in every("2026-03-10 12:00", 3, days=1):
        history.add(noon, results=green(ORDERS))

    assert problems(history, "2026-03-11 03:59") == []
    assert problems(history, "2026-03-12 13:00", "kind, job, blocked_nodes, exposure_unique_ids") == [
        ("late", "dbt build", 2, ["exposure.shop.sales"])
    ]
    said = dbt_ledger("status", "--db", history.db, "--now", "2026-03-12T13:00").stdout
    assert "Worst job: dbt build is late" in said
    assert "succeeded" not in said
    assert history.rows("select day(last_started_at), last_outcome, day(due_at) from jobs where job = 'dbt build'") == [
        (10, "success", 11)
    ]
    assert history.rows(
        "select name, day(last_refreshed_at), day(oldest_input_at) from refresh_status order by name"
    ) == [("orders", 12, None), ("revenue", 10, 12), ("sales", 10, 10)]


def test_lateness_is_only_a_warning_beside_production(history):
    add_nights(history, label="staging", schema="staging")
    history.add("2026-03-20", results=green(ORDERS, REVENUE, UNIQUE), label="prod")

    assert history.rows("select environment, kind, severity from problems_at('2026-03-20 01:00')") == [
        ("staging", "late", "warning")
    ]
    assert check(history, "2026-03-20T01:00", "--env", "staging") == 0
    assert check(history, "2026-03-20T01:00", "--env", "staging", "--max-age", "99w") == 1


def test_reused_is_on_time_and_a_run_of_no_node_is_not(history):
    add_nights(history)
    history.add("2026-03-11 02:00", results=[(node, "reused") for node in (ORDERS, REVENUE, UNIQUE)])
    assert problems(history, "2026-03-12 01:00") == []

    history.add("2026-03-12 02:00", results=[])
    assert problems(history, "2026-03-13 01:00") == [("late", "dbt build")]


def test_what_a_failure_blocks_is_not_also_late(history):
    add_nights(history)
    history.add("2026-03-11 02:00", results=[(ORDERS, "error"), (REVENUE, "skipped"), (UNIQUE, "skipped")])

    assert problems(history, "2026-03-20") == [("failed", "orders")]


def test_runs_that_select_by_state_teach_no_rhythm(history):
    add_nights(history, args={"select": ["state:modified+"]})

    assert history.rows("select kind, severity from problems_at('2026-04-01')") == [("old", "warning")]


def test_a_reworded_selection_and_a_backfill_stay_quiet(history):
    add_nights(history, NIGHTS[:5], args={"select": ["orders+"]})
    add_nights(history, NIGHTS[5:], args={"select": ["+revenue"]})
    for moment in every("2026-03-04 10:00", 5, minutes=20):
        history.add(moment, results=green(ORDERS), args={"vars": {"month": moment}})

    assert history.rows("from problems_at('2026-03-11 03:00')") == []


def test_rules_that_are_never_checked_stay_quiet_but_checks_that_stop_do_not(history):
    add_nights(history, every("2026-03-02 02:00", 12, days=1))
    assert history.rows("from problems_at('2026-03-13 03:00')") == []

    for night in every("2026-03-02 01:00", 9, days=1):
        history.add(night, freshness=[(RAW, "pass")])
    assert problems(history, "2026-03-13 03:00") == [("stale", "orders")]


def test_a_dead_frequent_job_stays_late_though_a_nightly_builds_its_tables(history):
    add_nights(history, every("2026-03-02 02:00", 12, days=1))
    for moment in every("2026-03-02 05:00", 32, hours=6):
        history.add(moment, results=green(ORDERS))
    assert problems(history, "2026-03-13 16:00") == [("late", "dbt build --select orders")]

    add_nights(history, every("2026-03-14 02:00", 5, days=1))
    assert problems(history, "2026-03-18 16:00") == [("late", "dbt build --select orders")]


def test_a_failure_of_the_same_job_elsewhere_does_not_explain_lateness(history):
    first = model("first")
    second = model("second", parents=[first])
    history.nodes = [first, second]
    for day in range(1, 6):
        history.add(f"2026-01-0{day} 01:00", results=green(first), label="prod")
        history.add(f"2026-01-0{day} 03:00", results=green(second), label="prod")
    history.add("2026-01-06 01:00", results=[(first, "error")], label="prod")
    history.add("2026-01-06 09:00", results=[(second, "error")], schema="dev", label="dev")

    assert ("prod", "late") in problems(history, "2026-01-07 00:00", "environment, kind")


@pytest.mark.slow
def test_a_job_that_stops_stays_late_while_merges_run_its_very_command(history):
    history.nodes = [model("orders")]
    for night in every("2026-04-06 02:00", 14, days=1):
        history.add(night, results=green(*history.nodes))
    office_hours = [time for time in every("2026-04-20 00:00", 40 * 72, minutes=20) if "08" <= time[11:13] < "18"]
    for number, merged_at in enumerate(sorted(Random(1).sample(office_hours, 70))):
        history.nodes = [model("orders", sql=f"select {number}")]
        history.add(merged_at, results=green(*history.nodes))

    assert problems(history, "2026-05-30 05:00") == [("late", "dbt build")]
    assert differences_from_a_rebuild(history.db) == {}
