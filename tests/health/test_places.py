"""One environment can build in several places."""

import pytest

from support.answers import differences_from_a_rebuild
from support.command import dbt_ledger
from support.nodes import model
from support.verdict import check, every, green, problems

pytestmark = pytest.mark.slow

ORDERS, USERS = model("orders"), model("users")
RED, GREEN = [(ORDERS, "error"), (USERS, "success")], green(ORDERS, USERS)


@pytest.fixture
def history(history):
    history.nodes = [ORDERS, USERS]
    return history


def add(history, on, schema, results=GREEN, **given):
    history.add(on, schema=schema, results=results, label="prod", **given)


def test_a_tenant_that_fails_every_night_is_not_mended_by_the_next(history):
    for day in (2, 3, 4):
        add(history, f"2026-03-0{day} 02:00", "acme", RED)
        add(history, f"2026-03-0{day} 02:10", "zenith")

    assert problems(history, "2026-03-04 03:00", "environment, place, consecutive_failures") == [("prod", "wh.acme", 3)]
    assert [check(history, "2026-03-04T03:00", *place) for place in ([], ["--place", "zenith"])] == [1, 0]
    assert "(2 places): 1 failure" in dbt_ledger("status", "--db", history.db, "--now", "2026-03-04T03:00").stdout
    assert history.rows("select place from places where is_default") == [("wh.zenith",)]


def test_a_schema_that_moved_is_never_late_and_its_failures_stand_three_days(history):
    nights = every("2026-03-02 02:00", 14, days=1)
    for night in nights[:9]:
        add(history, night, "old", RED)
    for night in nights[9:11]:
        add(history, night, "new")
    assert problems(history, nights[10], "place, kind") == [("wh.old", "failed")]

    for night in nights[11:] + every("2026-03-16 02:00", 1):
        add(history, night, "new")
    assert history.rows("from problems_at('2026-03-16 03:00')") == []
    assert history.rows("select place, state from places") == [("wh.new", "live"), ("wh.old", "superseded")]


def test_a_place_with_no_rhythm_lapses_after_seven_idle_days(history):
    add(history, "2026-03-01", "main")
    add(history, "2026-03-02", "experiment", RED)
    add(history, "2026-03-08", "main")
    assert check(history, "2026-03-08") == 1

    add(history, "2026-03-10", "main")
    assert check(history, "2026-03-10") == 0


def test_a_red_pull_request_labelled_prod_goes_to_prod_ci(history):
    add(history, "2026-03-02", "main")
    add(history, "2026-03-02 10:00", "pr_7", RED, args={"defer": True})

    assert problems(history, "2026-03-02 11:00", "environment") == [("prod-ci",)]
    assert check(history, "2026-03-02T11:00") == 0


def test_blue_and_green_can_be_declared_one_place(history):
    for day, (schema, results) in enumerate([("green", GREEN), ("blue", RED), ("green", GREEN)], start=2):
        add(history, f"2026-03-0{day}", schema, results)

    for option, code in (("--one-place", 0), ("--separate-places", 1)):
        assert dbt_ledger("label", "prod", option, "--db", history.db).returncode == 0
        assert check(history, "2026-03-04T01:00") == code


def test_a_tenant_that_stops_as_another_begins_is_late_once_places_are_declared_separate(history):
    for day in range(2, 16):
        add(history, f"2026-03-{day:02} 02:00", "acme" if day < 9 else "globex")
    assert check(history, "2026-03-15T06:00") == 0

    assert dbt_ledger("label", "prod", "--separate-places", "--db", history.db).returncode == 0
    assert problems(history, "2026-03-15 06:00", "kind, place like '%acme'") == [("late", True)]
    assert history.rows("select kind, environment from declarations") == [("separate places", "prod")]

    assert dbt_ledger("label", "prod", "--withdraw", "--db", history.db).returncode == 0
    assert check(history, "2026-03-15T06:00") == 0


def test_with_no_production_every_environment_is_judged_and_the_variable_names_one(history, monkeypatch):
    history.add("2026-03-02", results=RED, label="main", schema="main")
    for day in (3, 4):
        history.add(f"2026-03-0{day}", results=GREEN, label="ci", schema="ci")

    judged = dbt_ledger("check", "--db", history.db)
    assert (judged.returncode, "dbt-ledger label NAME --production" in judged.stderr) == (1, True)

    monkeypatch.setenv("DBT_LEDGER_ENV", "ci")
    assert check(history, "2026-03-04") == 0


def test_a_second_death_is_not_put_down_to_a_schema_that_was_tried_on_one_day(history):
    for night in every("2026-03-02 02:00", 9, days=1):
        add(history, night, "analytics")
    add(history, "2026-03-10 14:00", "trial")
    add(history, "2026-03-10 14:20", "trial")
    history.add_death("2026-03-11 02:00", "dbt build", label="prod")
    history.add_death("2026-03-11 05:00", "dbt build", label="prod")
    assert problems(history, "2026-03-11 06:00", "place, kind") == [("wh.analytics", "died")]

    add(history, "2026-03-11 07:00", "analytics")
    assert problems(history, "2026-03-11 09:00") == []


def test_a_new_tenant_that_dies_at_its_hour_is_not_mended_by_an_older_one(history):
    for night in every("2026-03-02 02:00", 9, days=1):
        add(history, night, "acme")
    add(history, "2026-03-10 04:00", "zenith")
    history.add_death("2026-03-11 02:00", "dbt build", label="prod")
    history.add_death("2026-03-11 04:00", "dbt build", label="prod")
    add(history, "2026-03-11 07:00", "acme")

    assert problems(history, "2026-03-11 09:00", "place, kind") == [("wh.zenith", "died")]


@pytest.mark.parametrize("last_night", ["2026-03-29 01:00", "2026-03-29 02:00"])
def test_a_schema_that_moves_as_the_clocks_go_forward_is_not_late(history, last_night):
    for night in [*every("2026-03-16 02:00", 13, days=1), last_night]:
        add(history, night, "old")
    add(history, "2026-03-30 01:00", "new")

    assert problems(history, "2026-03-30 09:00") == []


def test_a_schema_that_moves_two_runs_after_the_clocks_went_forward_is_not_late(history):
    for night in [*every("2026-03-16 02:00", 12, days=1), "2026-03-30 01:00", "2026-03-31 01:00"]:
        add(history, night, "old")
    add(history, "2026-04-01 01:00", "new")

    assert problems(history, "2026-04-01 09:00") == []


def test_a_pull_request_is_no_production_where_production_only_clones(history):
    for night in every("2026-03-02 02:00", 3, days=1):
        add(history, night, "analytics", command="clone")
    add(history, "2026-03-04 10:00", "pr_7", RED, args={"defer": True, "select": ["state:modified+"]})

    assert problems(history, "2026-03-04 11:00", "environment, place") == [("prod-ci", "wh.pr_7")]
    assert check(history, "2026-03-04T11:00") == 0


@pytest.mark.parametrize("command", ["clone", "build"])
def test_a_schema_that_is_published_by_cloning_stays_production_after_a_hotfix_that_defers(history, command):
    for night in every("2026-03-02 02:00", 4, days=1):
        add(history, night, "eu", command=command)
        add(history, night.replace("02:00", "02:10"), "us", command="clone")
        assert differences_from_a_rebuild(history.db) == {}
    add(history, "2026-03-05 10:00", "us", RED, args={"defer": True, "select": ["state:modified+"]})

    assert problems(history, "2026-03-05 11:00", "environment, place") == [("prod", "wh.us")]
    assert differences_from_a_rebuild(history.db) == {}


def test_a_pull_request_that_clones_before_each_build_is_no_production(history):
    add(history, "2026-03-02 02:00", "analytics")
    for day in (2, 3, 4):
        add(history, f"2026-03-0{day} 10:00", "pr_7", command="clone")
        add(history, f"2026-03-0{day} 10:05", "pr_7", RED, args={"defer": True, "select": ["state:modified+"]})

    assert problems(history, "2026-03-04 11:00", "environment, place") == [("prod-ci", "wh.pr_7")]


def test_a_trial_an_hour_before_a_missed_night_does_not_stand_in_for_it(history):
    for night in every("2026-03-02 18:00", 14, days=1):
        add(history, night, "analytics")
    add(history, "2026-03-16 17:00", "trial")

    assert problems(history, "2026-03-16 23:00", "place, kind") == [("wh.analytics", "late")]


def test_a_trial_does_not_stand_in_for_a_monthly_job_that_has_stopped(history):
    for month in (1, 2, 3):
        add(history, f"2026-0{month}-01 05:00", "analytics", green(USERS))
    for night in every("2026-03-25 02:00", 16, days=1):
        add(history, night, "analytics", green(ORDERS))
    add(history, "2026-04-09 15:00", "trial")

    assert problems(history, "2026-04-09 18:00", "place, name") == [("wh.analytics", "dbt build --select users")]


@pytest.mark.parametrize(("built_at", "left"), [("2026-03-30 02:00", []), ("2026-04-01 02:00", [("wh.old",)])])
def test_a_weekly_job_has_moved_only_if_the_new_schema_is_built_on_its_day(history, built_at, left):
    for monday in every("2026-03-02 02:00", 4, days=7):
        add(history, monday, "old")
    add(history, built_at, "new")

    assert problems(history, "2026-04-02 09:00", "place") == left
