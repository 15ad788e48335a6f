"""A declared age overrules the learnt rhythm. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.declaring import BOTH, NIGHTS, ORDERS, USERS, add_nights, aged, say
from support.nodes import exposure, generic_test, group, model
from support.verdict import check, every, green, problems

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize(("other_age", "failing"), [("none", 1), (None, 0)])
def test_a_table_is_exempt_from_a_readers_age_only_if_another_keeps_it(history, other_age, failing):
    monthly = model("orders", **aged("35d"))
    other = model("users", **aged(other_age)) if other_age else USERS
    history.nodes = [monthly, other, exposure("board", monthly, other, **aged("26h"))]
    add_nights(history, NIGHTS[:1])
    add_nights(history, NIGHTS[1:4], results=green(other), args={"select": ["users"]})

    assert check(history, "2026-03-05T09:00") == failing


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


def test_a_move_does_not_start_an_age_afresh(history):
    monthly = model("monthly", **aged("20d"))
    history.nodes = [monthly, ORDERS, USERS]
    add_nights(history, NIGHTS[:1], results=green(monthly), schema="old", args={"select": ["monthly"]})
    add_nights(history, NIGHTS[1:10], results=BOTH, schema="old", args={"exclude": ["monthly"]})
    add_nights(history, every(NIGHTS[10], 11, days=1), results=BOTH, schema="new", args={"exclude": ["monthly"]})

    assert problems(history, "2026-03-22 01:00") == []
    assert problems(history, "2026-03-22 09:00", "place, name") == [("wh.new", "monthly")]


def test_a_move_keeps_the_time_for_which_a_table_was_too_old(history, clock):
    users = model("users", **aged("3d"))
    history.nodes = [ORDERS, users]
    add_nights(history, NIGHTS[:1], results=green(users), schema="old", args={"select": ["users"]})
    add_nights(history, NIGHTS[1:10], results=green(ORDERS), schema="old", args={"select": ["orders"]})
    add_nights(history, NIGHTS[10:], results=green(ORDERS, users), schema="new")
    clock("2026-03-17 01:00")

    spans = "select day(opened_at), day(resolved_at), ending from incidents where place = 'wh.old'"
    assert history.rows(spans) == [(5, 12, "replaced")]
    assert differences_from_a_rebuild(history.db) == {}
