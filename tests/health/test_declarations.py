"""What a team declares overrules what is learnt. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.command import dbt_ledger
from support.nodes import exposure, generic_test, group, model, source
from support.verdict import check, every, green, problems

pytestmark = pytest.mark.slow

ORDERS, USERS = model("orders", sql="select 'orders'"), model("users")
BOTH = green(ORDERS, USERS)
NIGHTS = every("2026-03-02 02:00", 16, days=1)


def aged(max_age):
    return {"config": {"meta": {"ledger": {"max_age": max_age}}}}


def add_nights(history, nights=NIGHTS, **given):
    history.nodes = history.nodes or [ORDERS, USERS]
    runnable = [node for node in history.nodes if node["resource_type"] != "exposure"]
    for night in nights:
        history.add(night, **{"results": green(*runnable), "label": "prod"} | given)


def say(history, *words):
    done = dbt_ledger(*words, "--db", history.db)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_late_job_says_how_to_overrule_that(history):
    add_nights(history)

    for command in ("status", "check"):
        said = " ".join(dbt_ledger(command, "--db", history.db, "--now", "2026-03-18T09:00").stdout.split())
        assert all(way in said for way in ("dbt-ledger pause", "dbt-ledger accept", "meta.ledger.max_age"))


def test_a_max_age_replaces_the_rhythm_of_a_table_and_its_tests(history, clock):
    orders = model("orders", **aged("3d"))
    history.nodes = [orders, generic_test("unique", orders, "id")]
    add_nights(history)

    assert problems(history, "2026-03-20 01:00") == []
    assert ("model orders: older than the max_age of 3d, last refreshed at 2026-03-17 02:00",) in problems(
        history, "2026-03-20 03:00", "summary"
    )
    add_nights(history, ["2026-03-22 02:00"])
    clock("2026-03-22 09:00")
    assert history.rows(
        "select name, day(opened_at), day(resolved_at), ending from incidents where unique_id is not null"
    ) == [("orders", 20, 22, "ran")]
    assert history.rows("select kind, subject, value from declarations") == [("max_age", "model.shop.orders", "3d")]


def test_a_max_age_needs_no_rhythm_and_no_accepted_failure_hides_it(history):
    history.nodes = [model("orders", **aged("26h"))]
    history.add("2026-03-02 02:00", results=green(ORDERS))
    history.add("2026-03-03 02:00", results=[(ORDERS, "error")])
    say(history, "accept", "orders", "--reason", "known", "--now", "2026-03-03T03:00")

    assert [check(history, f"2026-03-03T{time}") for time in ("03:30", "04:30")] == [0, 1]


def test_max_age_none_holds_for_the_past_and_the_future(history, clock):
    add_nights(history, NIGHTS[:8] + NIGHTS[11:])
    clock("2026-03-17 09:00")
    assert history.rows("select count(*) from incidents") == [(1,)]

    history.nodes = [model("orders", sql="select 'orders'", **aged("none")), model("users", **aged("None"))]
    add_nights(history, ["2026-03-18 02:00"])
    clock("2026-09-01")

    assert history.rows("from problems") == history.rows("from incidents") == []
    assert differences_from_a_rebuild(history.db) == {}


def test_the_max_age_of_an_exposure_binds_the_tables_that_it_shows(history):
    view = model("shown", parents=[ORDERS], materialized="view")
    history.nodes = [ORDERS, USERS, view, exposure("sales", view, **aged("6h"))]
    add_nights(history, NIGHTS[:1])

    assert problems(history, "2026-03-02 08:30", "blocked_unique_ids, exposure_unique_ids") == [
        (["model.shop.orders"], ["exposure.shop.sales"])
    ]


def test_a_table_that_no_job_ever_builds_passes_its_max_age(history):
    history.nodes = [ORDERS, model("users", **aged("26h"))]
    add_nights(history, NIGHTS[:3], results=green(ORDERS))

    assert problems(history, "2026-03-04 03:00", "summary") == [
        ("model users: older than the max_age of 26h, and never built",)
    ]


def test_an_old_branch_withdraws_no_promise(history):
    history.nodes = [model("orders", **aged("12h")), USERS]
    add_nights(history)
    history.add("2026-03-17 11:00", nodes=[model("orders"), USERS], results=green(USERS), label="prod")

    assert problems(history, "2026-03-17 15:00") == [("late", "orders")]


@pytest.mark.parametrize("meta", [{}, {"max_age": "26h"}, {"ready_by": "07:00 UTC"}], ids=str)
def test_a_pause_in_advance_keeps_a_holiday_quiet_and_no_longer(history, clock, meta):
    history.nodes = [model("orders", config={"meta": {"ledger": meta}})]
    add_nights(history, NIGHTS[:12])
    said = say(history, "pause", "--from", "2026-03-18", "--until", "2026-03-20", "--reason", "Spring break")
    add_nights(history, NIGHTS[12:])

    assert said == "Paused: all jobs from 2026-03-18 to 2026-03-20 UTC: Spring break\n"
    assert history.rows("from problems_at('2026-03-20 23:00')") == []
    assert [check(history, f"2026-03-21T{time}") for time in ("03:00", "09:00")] == [0, 1]

    add_nights(history, ["2026-03-21 02:00"])
    clock("2026-03-21 09:00")
    assert history.rows("from incidents") == []
    assert differences_from_a_rebuild(history.db) == {}

    assert say(history, "pause", "--list") == said.removeprefix("Paused: ")
    assert "every project, every environment" in say(history, "query", "declarations").splitlines()
    say(history, "pause", "--withdraw")
    assert history.rows("select distinct kind, day(resolved_at) from incidents") == [("late", 21)]


def test_a_pause_hides_no_failure_no_job_that_had_stopped_and_no_given_age(history):
    add_nights(history)
    say(history, "pause", "--from", "2026-03-19", "--until", "2026-03-25", "--reason", "freeze")
    assert problems(history, "2026-03-20 09:00") == [("late", "dbt build")]

    add_nights(history, ["2026-03-18 02:00"])
    assert [check(history, "2026-03-20T09:00", *age) for age in ([], ["--max-age", "26h"])] == [0, 1]

    add_nights(history, ["2026-03-20 12:00"], results=[(ORDERS, "error")])
    assert problems(history, "2026-03-21 09:00") == [("failed", "orders")]


def test_a_pause_of_one_job_begins_when_that_job_fell_silent(history):
    add_nights(history, results=green(ORDERS))
    add_nights(history, every("2026-03-02 05:00", 16, days=1), results=green(USERS))
    paused = ("pause", "dbt build --select users", "--until", "2026-03-25", "--reason", "vendor")

    assert "from 2026-03-18 to 2026-03-25" in say(history, *paused, "--now", "2026-03-20T09:00")
    assert problems(history, "2026-03-20 09:00") == [("late", "dbt build --select orders")]


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["dbt biuld", "--until", "2027-01-01", "--reason", "x"], "Did you mean 'dbt build'?"),
        (["--until", "24/12/2026", "--reason", "x"], "--until takes a day such as"),
        (["--from", "2026-04-02", "--until", "2026-04-01", "--reason", "x"], "would end before it begins"),
        (["--until", "9999-01-01", "--reason", "x"], "To retire a job"),
        (["--until", "2026-04-01"], "Give --until and --reason"),
        (["--withdraw"], "No such pause"),
    ],
)
def test_a_mistaken_pause_is_refused(history, words, error):
    add_nights(history, NIGHTS[:1])
    done = dbt_ledger("pause", *words, "--db", history.db)

    assert (done.returncode > 0, error in done.stderr, history.rows("from declarations")) == (True, True, [])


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


@pytest.mark.parametrize(("other_age", "failing"), [("none", 1), (None, 0)])
def test_a_table_is_exempt_from_a_readers_age_only_if_another_keeps_it(history, other_age, failing):
    monthly = model("orders", **aged("35d"))
    other = model("users", **aged(other_age)) if other_age else USERS
    history.nodes = [monthly, other, exposure("board", monthly, other, **aged("26h"))]
    add_nights(history, NIGHTS[:1])
    add_nights(history, NIGHTS[1:4], results=green(other), args={"select": ["users"]})

    assert check(history, "2026-03-05T09:00") == failing


def test_a_pause_with_no_start_hides_no_region_that_died_earlier(history):
    add_nights(history)
    add_nights(history, every("2026-03-02 05:00", 8, days=1), label="prod_eu", schema="eu")
    say(history, "pause", "--until", "2026-03-22", "--reason", "Holiday", "--now", "2026-03-17T18:00")

    assert problems(history, "2026-03-17 19:00", "environment, kind") == [("prod_eu", "late")]


def test_a_short_pause_does_not_start_a_long_age_again(history):
    history.nodes = [model("orders", **aged("7d"))]
    add_nights(history, ["2026-03-02 11:00"])
    say(history, "pause", "--from", "2026-03-07T01:00", "--until", "2026-03-07T03:00", "--reason", "Maintenance")

    assert [check(history, f"2026-03-09T{hour}:00") for hour in (12, 14)] == [0, 1]


@pytest.mark.parametrize("promise", [{"max_age": "26h"}, {"ready_by": "07:00 UTC"}], ids=["age", "deadline"])
def test_the_pause_of_a_job_covers_its_promises_after_a_run_by_hand(history, promise):
    history.nodes = [model("orders", config={"meta": {"ledger": promise}}), USERS]
    add_nights(history)
    add_nights(history, ["2026-03-17 15:00"], results=green(ORDERS), args={"select": ["orders"]})
    say(history, "pause", "dbt build", "--from", "2026-03-18", "--until", "2026-03-30", "--reason", "Freeze")

    assert [check(history, now) for now in ("2026-03-22T12:00", "2026-03-31T12:00")] == [0, 1]


def test_a_job_that_catches_up_by_hand_and_resumes_has_its_schedule_back(history):
    add_nights(history, NIGHTS[:15])
    say(history, "accept", "dbt build", "--reason", "Outage", "--now", "2026-03-17T09:00")
    add_nights(history, ["2026-03-17 11:20", *every("2026-03-18 02:00", 2, days=1)])

    assert check(history, "2026-03-20T09:00") == 1


def test_old_tables_of_two_jobs_are_two_incidents(history, clock):
    orders, users = (
        model(name, group=team, config={"group": team, **aged("26h")["config"]})
        for name, team in (("orders", "finance"), ("users", "marketing"))
    )
    teams = [group("finance", "Finance"), group("marketing", "Marketing")]
    history.nodes = [*teams, orders, users]
    for night in NIGHTS[:5] + NIGHTS[12:]:
        history.add(night, results=green(orders), args={"select": ["orders"]})
    for night in NIGHTS[:7] + NIGHTS[9:]:
        history.add(night.replace("02:00", "05:00"), results=green(users), args={"select": ["users"]})
    clock("2026-03-17 09:00")

    hours = "select owner, round(duration_seconds / 3600) from incidents order by owner"
    assert history.rows(hours) == [("Finance", 166), ("Marketing", 46)]
    assert differences_from_a_rebuild(history.db) == {}


def test_a_deadline_goes_with_a_rename_that_rewords_its_job(history):
    promise = {"sql": "select 1 as id", "config": {"meta": {"ledger": {"ready_by": "07:00 UTC"}}}}
    for name, nights in (("orders", NIGHTS[:10]), ("sales", NIGHTS[10:])):
        history.nodes = [model(name, **promise), USERS]
        for night in nights:
            history.add(night, results=green(history.nodes[0]), args={"select": [name]})
            history.add(night.replace("02:00", "05:00"), results=green(USERS), args={"select": ["users"]})

    assert check(history, "2026-03-17T09:00") == 0
    assert differences_from_a_rebuild(history.db) == {}


def test_a_job_owes_a_table_that_was_renamed_since_it_last_ran(history):
    history.nodes = [ORDERS, USERS]
    for monday in every("2026-02-16 05:00", 4, days=7):
        history.add(monday, results=green(ORDERS), args={"select": ["tag:weekly"]})
    for night in NIGHTS:
        if night > "2026-03-12":
            history.nodes = [model("sales", sql="select 'orders'"), USERS]
        history.add(night, results=green(USERS), args={"select": ["users"]})

    assert problems(history, "2026-03-17 09:00") == [("late", "dbt build --select tag:weekly")]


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


def test_a_late_table_that_its_job_has_left_out_says_so(history):
    add_nights(history, args={"select": ["tag:nightly"]})
    [(stopped,)] = problems(history, "2026-03-18 09:00", "summary")
    add_nights(history, ["2026-03-18 02:00"], results=green(ORDERS), args={"select": ["tag:nightly"]})
    [(left_out,)] = problems(history, "2026-03-18 09:00", "summary")

    assert stopped.endswith("2 tables due at 2026-03-18 02:00, last run at 2026-03-17 02:00")
    assert left_out.endswith("last run at 2026-03-17 02:00, and left out of its runs since")


def test_a_move_does_not_start_an_age_afresh(history):
    monthly = model("monthly", **aged("20d"))
    history.nodes = [monthly, ORDERS, USERS]
    add_nights(history, NIGHTS[:1], results=green(monthly), schema="old", args={"select": ["monthly"]})
    add_nights(history, NIGHTS[1:10], results=BOTH, schema="old", args={"exclude": ["monthly"]})
    add_nights(history, every(NIGHTS[10], 11, days=1), results=BOTH, schema="new", args={"exclude": ["monthly"]})

    assert problems(history, "2026-03-22 01:00") == []
    assert problems(history, "2026-03-22 09:00", "place, name") == [("wh.new", "monthly")]


def test_a_trial_does_not_take_over_from_a_schema_whose_schedule_was_ended(history):
    history.nodes = [model("orders", **aged("8d")), USERS]
    add_nights(history)
    say(history, "accept", "dbt build", "--reason", "Weekly now", "--now", "2026-03-18T09:00")
    add_nights(history, ["2026-03-24 14:18"], schema="trial")

    assert problems(history, "2026-03-26 09:00", "place, name") == [("wh.prod", "orders")]


def test_a_pause_puts_off_an_age_also_if_the_rhythm_was_broken_before_it(history):
    history.nodes = [model("orders", **aged("5d"))]
    add_nights(history, NIGHTS[:8])
    say(history, "pause", "--from", "2026-03-12", "--until", "2026-03-15", "--reason", "Holiday")

    assert problems(history, "2026-03-15 09:00") == []
    assert problems(history, "2026-03-21 09:00", "name") == [("orders",)]
