"""To accept a late job ends its schedule. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.declaring import NIGHTS, ORDERS, USERS, add_nights, aged, say
from support.nodes import model, source
from support.verdict import check, every, green, problems

pytestmark = pytest.mark.slow


def test_accepting_a_late_job_retires_it_until_that_is_withdrawn(history, clock):
    add_nights(history, every("2026-03-02 02:00", 40, days=1), results=green(ORDERS))
    add_nights(history, every("2026-03-02 05:00", 16, days=1), results=green(USERS))
    clock("2026-04-10 09:00")
    [(problem_id,)] = history.rows("select problem_id from problems")

    say(history, "accept", "dbt build --select users", "--reason", "Retired")

    assert history.rows("from problems") == []
    assert history.rows("select problem_id, resolved_at::date::varchar, ending from incidents") == [
        (problem_id, "2026-04-10", "retired")
    ]
    assert "the old schedule of dbt build --select users ended at 2026-04-10 09:00: Retired" in say(history, "accept")
    assert differences_from_a_rebuild(history.db) == {}

    say(history, "label", "main", "--env", "prod")
    assert history.rows("from problems") == []
    say(history, "accept", "dbt build --select users", "--withdraw")
    assert history.rows("select name from problems") == [("dbt build --select users",)]


def test_accepting_a_dropped_table_leaves_its_jobs_other_work_expected(history):
    add_nights(history, args={"select": ["tag:nightly"]})
    add_nights(history, every("2026-03-18 02:00", 2, days=1), results=green(ORDERS), args={"select": ["tag:nightly"]})
    say(history, "accept", "dbt build --select tag:nightly", "--reason", "By hand now", "--now", "2026-03-19T09:00")

    assert problems(history, "2026-03-19 10:00") == []
    assert problems(history, "2026-03-20 09:00", "blocked_unique_ids") == [(["model.shop.orders"],)]


def test_accepting_a_late_job_until_a_day_keeps_its_schedule(history):
    add_nights(history)
    say(history, "accept", "dbt build", "--reason", "Outage", "--until", "2026-03-19", "--now", "2026-03-18T09:00")

    assert [check(history, f"2026-03-{day}T09:00") for day in (19, 20)] == [0, 1]


def test_a_job_that_catches_up_by_hand_and_resumes_has_its_schedule_back(history):
    add_nights(history, NIGHTS[:15])
    say(history, "accept", "dbt build", "--reason", "Outage", "--now", "2026-03-17T09:00")
    add_nights(history, ["2026-03-17 11:20", *every("2026-03-18 02:00", 2, days=1)])

    assert check(history, "2026-03-20T09:00") == 1


def test_a_schedule_that_is_ended_while_a_trial_looks_like_a_move_stays_ended(history, clock):
    history.nodes = [ORDERS, USERS, model("stores")]
    nightly = green(ORDERS, history.nodes[-1])
    add_nights(history, every("2026-03-02 02:00", 18, days=1), results=nightly, schema="analytics")
    add_nights(history, every("2026-03-02 05:00", 16, days=1), results=green(USERS), schema="analytics")
    add_nights(history, ["2026-03-20 02:10"], results=nightly, schema="trial")
    clock("2026-03-20 09:00")
    assert problems(history, "2026-03-20 09:00", "place, kind") == [("wh.trial", "late")]

    say(history, "accept", "dbt build --select users", "--reason", "Retired")
    assert problems(history, "2026-03-20 09:00") == []
    assert "dbt build --select users ended at 2026-03-20 09:00" in say(history, "accept", "--list")

    add_nights(history, ["2026-03-21 02:00"], results=nightly, schema="analytics")
    assert problems(history, "2026-03-21 09:00") == []


@pytest.mark.parametrize(("status", "left"), [("pass", []), ("error", [("stale", "users")])])
def test_accepting_a_source_whose_checks_have_stopped_ends_their_schedule(history, clock, status, left):
    orders, users = source("orders", error_after_hours=24), source("users", error_after_hours=24)
    history.nodes = [orders, users, ORDERS]
    for night in every("2026-03-02 01:00", 10, days=1):
        history.add(night, freshness=[(orders, "pass"), (users, status)], label="prod")
    add_nights(history, results=green(ORDERS))
    clock("2026-03-17 09:00")
    before = sorted(problems(history, "2026-03-17 09:00"))
    assert before == [("stale", "orders"), ("stale", "users")]

    say(history, "accept", "raw.orders", "--reason", "Another tool checks them now")

    assert problems(history, "2026-03-17 09:00") == left
    assert history.rows("select status from source_status where name = 'orders'") == [("lapsed",)]
    assert differences_from_a_rebuild(history.db) == {}

    say(history, "accept", "raw.orders", "--withdraw")
    assert sorted(problems(history, "2026-03-17 09:00")) == before


def test_ending_the_nightly_checks_leaves_the_weekly_ones_expected_and_lets_new_ones_be_rare(history, clock):
    orders, users = source("orders", error_after_hours=24), source("users", error_after_hours=24)
    history.nodes = [orders, users, ORDERS]
    for night in NIGHTS:
        history.add(night, freshness=[(orders, "pass")], label="prod")
    for monday in every("2026-03-02 05:00", 3, days=7):
        history.add(monday, freshness=[(users, "pass")], label="prod")
    clock("2026-03-19 09:00")
    say(history, "accept", "raw.orders", "--reason", "It is now checked monthly")

    history.add("2026-03-20 03:00", freshness=[(orders, "pass")], label="prod")
    history.add("2026-03-25 02:00", results=green(ORDERS), label="prod")
    assert problems(history, "2026-03-25 09:00") == [("stale", "users")]


def test_a_schedule_that_is_ended_after_a_move_was_never_late_in_the_old_schema(history, clock):
    add_nights(history, NIGHTS[:10], schema="old")
    add_nights(history, NIGHTS[10:], schema="new")
    clock("2026-03-19 09:00")

    say(history, "accept", "dbt build", "--reason", "Retired")
    assert history.rows("select place, ending from incidents") == [("wh.new", "retired")]
    assert say(history, "accept", "--list").count("ENDED") == 1

    say(history, "accept", "dbt build", "--withdraw")
    assert problems(history, "2026-03-19 09:00", "place, kind") == [("wh.new", "late")]


def test_a_model_that_was_deleted_before_it_was_due_is_in_no_incident_of_a_retired_job(history, clock):
    add_nights(history, NIGHTS[:10])
    add_nights(history, NIGHTS[10:], nodes=[USERS], results=green(USERS), args={"select": ["users"]})
    clock("2026-03-19 09:00")

    say(history, "accept", "dbt build --select users", "--reason", "Retired")

    assert history.rows("select opened_at::date::varchar, ending from incidents") == [("2026-03-18", "retired")]
    assert differences_from_a_rebuild(history.db) == {}


def test_to_end_a_schedule_after_a_move_keeps_the_lateness_that_the_old_schema_taught(history, clock):
    add_nights(history, NIGHTS[:10], schema="old")
    add_nights(history, [NIGHTS[10], *NIGHTS[13:]], schema="new")
    clock("2026-03-19 09:00")

    say(history, "accept", "dbt build", "--reason", "Retired")

    assert history.rows("select day(opened_at), ending from incidents order by all") == [(13, "ran"), (18, "retired")]


def test_a_trial_does_not_take_over_from_a_schema_whose_schedule_was_ended(history):
    history.nodes = [model("orders", **aged("8d")), USERS]
    add_nights(history)
    say(history, "accept", "dbt build", "--reason", "Weekly now", "--now", "2026-03-18T09:00")
    add_nights(history, ["2026-03-24 14:18"], schema="trial")

    assert problems(history, "2026-03-26 09:00", "place, name") == [("wh.prod", "orders")]


def test_accepting_one_source_ends_checks_that_have_no_rhythm(history, clock):
    orders, users = source("orders", error_after_hours=24), source("users", error_after_hours=24)
    history.nodes = [orders, users, ORDERS]
    history.add("2026-03-02 01:00", freshness=[(orders, "pass"), (users, "pass")], label="prod")
    add_nights(history, results=green(ORDERS))
    clock("2026-03-17 09:00")
    assert sorted(problems(history, "2026-03-17 09:00")) == [("stale", "orders"), ("stale", "users")]

    say(history, "accept", "raw.orders", "--reason", "We only tried the checks")

    assert problems(history, "2026-03-17 09:00") == []
    assert history.rows("select day(opened_at), day(resolved_at), ending from incidents") == [(3, 17, "retired")]

    # The checks of one source resume at any hour, and then stop again.
    for number, hour in enumerate([22, 4, 19, 3, 12, 23, 6, 17, 1, 14], start=17):
        history.add(f"2026-03-{number} {hour:02}:30", freshness=[(orders, "pass")], label="prod")
    add_nights(history, every("2026-03-17 02:00", 14, days=1), results=green(ORDERS))
    assert problems(history, "2026-03-30 09:00") == [("stale", "orders")]
    assert differences_from_a_rebuild(history.db) == {}

    clock("2026-03-30 09:00")
    say(history, "prune", "--before", "2026-03-28", "--yes")
    assert problems(history, "2026-03-30 09:00") == [("stale", "orders")]


def test_a_pause_puts_off_the_lapse_of_checks_that_have_no_rhythm(history, clock):
    orders = source("orders", error_after_hours=24)
    history.nodes = [orders, ORDERS]
    history.add("2026-03-02 01:00", freshness=[(orders, "pass")], label="prod")
    add_nights(history, NIGHTS[:8], results=green(ORDERS))
    clock("2026-03-09 09:00")
    assert problems(history, "2026-03-09 09:00") == [("stale", "orders")]

    say(history, "pause", "dbt source freshness", "--from", "2026-03-03", "--until", "2026-03-10", "--reason", "Moving")

    assert problems(history, "2026-03-09 09:00") == []
    add_nights(history, NIGHTS[8:], results=green(ORDERS))
    assert problems(history, "2026-03-17 01:00") == [("stale", "orders")]
    history.add("2026-03-17 01:30", freshness=[(orders, "pass")], label="prod")
    clock("2026-03-17 01:45")
    assert history.rows("select day(opened_at), day(resolved_at) from incidents") == [(12, 17)]
