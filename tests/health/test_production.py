"""Which environments are production, and which names are one environment. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.command import dbt_ledger
from support.nodes import model, source
from support.verdict import check, every, green, problems

pytestmark = pytest.mark.slow

ORDERS = model("orders")
GREEN, RED = green(ORDERS), [(ORDERS, "error")]
NIGHTS = every("2026-03-02 02:00", 10, days=1)


def add(history, target, nights, results=GREEN, schema="analytics"):
    for night in nights:
        history.add(night, nodes=[ORDERS], results=results, args={"target": target}, schema=schema)


def label(history, *words):
    done = dbt_ledger("label", *words, "--db", history.db)
    assert done.returncode == 0, done.stderr
    return done.stdout


def environments(history):
    return history.rows("select environment, count(*) from invocations group by all order by all")


def test_a_rename_stands_for_later_runs_and_can_be_withdrawn(history, monkeypatch):
    add(history, "prod", NIGHTS[:5])
    label(history, "main", "--env", "prod")
    add(history, "prod", NIGHTS[5:])

    assert environments(history) == [("main", 10)]
    assert label(history, "--list") == "prod is renamed main\n"
    assert check(history, "2026-03-11T09:00", "--env", "prod") == 0
    assert differences_from_a_rebuild(history.db) == {}

    label(history, "trunk", "--env", "main")
    assert environments(history) == [("trunk", 10)]
    label(history, "trunk", "--withdraw")
    assert environments(history) == [("prod", 10)]


def test_a_label_at_the_load_follows_a_rename_with_no_warning(history):
    history.add(NIGHTS[0], nodes=[ORDERS], results=GREEN, label="prod")
    label(history, "production", "--env", "prod")
    folder = history.add(NIGHTS[1], nodes=[ORDERS], results=GREEN, label="prod")

    assert dbt_ledger("load", folder, "--env", "prod", "--db", history.db).stderr == ""
    assert environments(history) == [("production", 2)]


def test_a_label_says_what_is_production_also_before_its_first_run(history):
    label(history, "main", "--production")
    add(history, "prod_sandbox", NIGHTS[:1], schema="sandbox")
    add(history, "main", NIGHTS[:1], RED)
    assert check(history, "2026-03-02T09:00") == 1

    label(history, "main", "--withdraw")
    assert check(history, "2026-03-02T09:00") == 0

    label(history, "prod_sandbox", "--not-production")
    assert check(history, "2026-03-02T09:00") == 1
    assert differences_from_a_rebuild(history.db) == {}


def test_a_run_from_a_laptop_under_another_name_mends_production(history):
    add(history, "snowflake_prod", NIGHTS[:-1])
    add(history, "snowflake_prod", NIGHTS[-1:], RED)
    assert check(history, "2026-03-11T08:00") == 1

    add(history, "prod", ["2026-03-11 08:30"])
    assert check(history, "2026-03-11T09:00") == 0
    assert environments(history) == [("snowflake_prod", 11)]
    assert dbt_ledger("forget", "--env", "prod", "--yes", "--db", history.db).returncode == 1

    label(history, "prod", "--apart")
    assert check(history, "2026-03-11T09:00") == 1


def test_two_servers_with_the_same_schemas_stay_apart_in_any_order_of_loading(history):
    for night, later in zip(NIGHTS[:4], every("2026-03-02 03:00", 4, days=1), strict=True):
        add(history, "prod_eu", [night], RED)
        add(history, "prod_us", [later])
        assert differences_from_a_rebuild(history.db) == {}

    assert problems(history, "2026-03-05 09:00", "environment, consecutive_failures") == [("prod_eu", 4)]


def test_a_dev_with_the_schemas_of_production_never_joins_it(history):
    add(history, "prod", NIGHTS[:1], RED)
    add(history, "dev", every("2026-03-02 09:00", 5, days=1))

    assert problems(history, "2026-03-06 10:00", "environment") == [("prod",)]


def test_a_scheduler_is_judged_whatever_its_target_if_production_by_name_runs_there_only_by_hand(history):
    add(history, "snowflake", NIGHTS[:-1])
    add(history, "prod", ["2026-03-05 11:00"])
    add(history, "snowflake", NIGHTS[-1:], RED)

    assert check(history, "2026-03-11T09:00") == 1


def test_a_move_is_quiet_from_its_first_night_and_late_if_it_then_stops(history, clock):
    add(history, "prod", NIGHTS[:-1])
    add(history, "prod", NIGHTS[-1:], schema="reporting")
    assert [check(history, f"2026-03-{day}T09:00") for day in (11, 12)] == [0, 1]

    add(history, "prod", every("2026-03-12 02:00", 8, days=1), schema="reporting")
    clock("2026-03-19 09:00")
    assert history.rows("from incidents") == []
    assert differences_from_a_rebuild(history.db) == {}


def test_a_job_keeps_its_name_when_it_gains_a_var_but_a_backfill_is_another(history):
    add(history, "prod", NIGHTS[:5])
    for night in NIGHTS[5:]:
        history.add(
            night, nodes=[ORDERS], results=GREEN, schema="analytics", args={"target": "prod", "vars": {"region": "eu"}}
        )
        history.rows("select 1")
    history.add(
        "2026-03-11 13:00",
        nodes=[ORDERS],
        results=GREEN,
        schema="analytics",
        args={"target": "prod", "vars": {"month": 1}},
    )

    assert history.rows("select job, run_count from jobs order by job") == [
        ("dbt build", 10),
        ("dbt build --vars month", 1),
    ]


def test_a_clone_that_does_nothing_mends_nothing_and_no_clone_is_timed(history):
    history.nodes = [ORDERS]
    history.add(NIGHTS[0], results=RED, command="clone")
    history.add(NIGHTS[1], results=[(ORDERS, {"status": "success", "message": "No-op"})], command="clone")
    assert problems(history, "2026-03-03 09:00") == [("failed", "orders")]

    history.add(NIGHTS[2], results=GREEN, command="clone")
    assert problems(history, "2026-03-04 09:00") == history.rows("from slowest_models") == []


def test_a_new_region_does_not_excuse_one_that_stops(history):
    add(history, "prod", NIGHTS)
    add(history, "prod_eu", every("2026-03-12 02:00", 6, days=1), schema="eu")

    assert problems(history, "2026-03-17 09:00", "environment, kind") == [("prod", "late")]


@pytest.mark.parametrize(
    ("target", "starts"),
    [("ann_prod_data", ["2026-03-10 11:00"]), ("prod_eu", every("2026-03-09 04:00", 4, days=1))],
    ids=["a laptop", "a new region"],
)
def test_a_scheduled_environment_is_still_judged_when_a_name_of_production_appears(history, target, starts):
    add(history, "snowflake", NIGHTS)
    add(history, "snowflake", ["2026-03-12 02:00"], RED)
    add(history, target, starts, schema="other")

    assert check(history, "2026-03-12T09:00") == 1
    label(history, "snowflake", "--not-production")
    assert check(history, "2026-03-12T09:00") == 0


def test_a_target_that_is_renamed_to_prod_is_not_late_under_its_old_name(history):
    add(history, "snowflake", NIGHTS)
    add(history, "prod", ["2026-03-12 02:00"])

    assert check(history, "2026-03-12T09:00") == 0


def test_a_past_morning_has_the_places_that_were_judged_then(history):
    add(history, "prod", NIGHTS[:9])
    add(history, "prod", NIGHTS[9:], RED)
    add(history, "prod", every("2026-03-12 02:00", 7, days=1), schema="moved")

    assert [check(history, f"2026-03-{day}T09:00") for day in (10, 11, 18)] == [0, 1, 0]


def test_a_trial_shortly_before_a_dead_job_is_due_does_not_replace_it(history):
    add(history, "prod", NIGHTS)
    add(history, "prod", ["2026-03-14 01:10"], schema="trial")

    assert check(history, "2026-03-14T03:00") == 1


def test_a_check_with_no_target_is_of_production_although_a_dev_with_its_schemas_ran_last(history):
    raw = source("raw", error_after_hours=24)
    history.nodes = [raw, ORDERS]
    history.add("2026-03-02 02:00", results=green(ORDERS), args={"target": "prod"})
    history.add("2026-03-02 06:00", results=green(ORDERS), args={"target": "dev"})
    history.add("2026-03-02 06:30", freshness=[(raw, "error")])

    assert problems(history, "2026-03-02 09:00", "environment, kind") == [("prod", "stale")]
