"""`incidents` keeps every problem, and `problems_at` a past time gives those that were open. 2026-03-02 is a Monday."""

import pytest

from support.answers import differences_from_a_rebuild
from support.command import dbt_ledger
from support.nodes import exposure, generic_test, model, source
from support.verdict import check, every, green, problems

pytestmark = pytest.mark.slow

ORDERS = model("orders", sql="select 'orders'", meta={"owner": "Sales"})
REVENUE = model("revenue", parents=[ORDERS])
UNIQUE = generic_test("unique", ORDERS, "id")
BOARD = exposure("board", REVENUE)
ALL = green(ORDERS, UNIQUE, REVENUE)
OUTAGE = [(ORDERS, "error"), (UNIQUE, "skipped"), (REVENUE, "skipped")]
NIGHTS = every("2026-03-02 02:00", 20, days=1)
SPANS = """
    select kind, name, strftime(opened_at, '%d %H'), strftime(resolved_at, '%d %H'), ending
    from incidents order by opened_at
"""


@pytest.fixture
def history(history, clock):
    history.nodes = [ORDERS, UNIQUE, REVENUE, BOARD]
    clock("2026-03-21 09:00")
    return history


def add_nights(history, changed=None):
    for number, night in enumerate(NIGHTS, start=2):
        given = {"results": ALL} | (changed or {}).get(number, {})
        if given["results"]:
            history.add(night, **given)


def test_a_review_is_one_group_by_and_a_past_morning_knows_nothing_later(history):
    add_nights(history, {5: {"results": OUTAGE}, 12: {"results": None}, 13: {"results": None}, 21: {"results": OUTAGE}})

    assert history.rows(SPANS) == [
        ("failed", "orders", "05 02", "06 02", "passed"),
        ("late", "dbt build", "12 04", "14 02", "ran"),
        ("failed", "orders", "21 02", None, None),
    ]
    recovery = "select owner, count(*), round(avg(duration_seconds) / 3600) from incidents group by 1 order by 1"
    assert history.rows(recovery) == [("Sales", 2, 24), (None, 1, 46)]
    assert history.rows("select unique_id, count(*) from bi.fct_incident_exposures group by 1") == [
        (BOARD["unique_id"], 3)
    ]
    assert [check(history, f"2026-03-{day:02}T09:00") for day in (4, 5, 6, 12, 14)] == [0, 1, 0, 1, 0]
    assert problems(history, "2026-03-05 09:00", "summary, message, blocked_nodes") == [
        ("model orders: failing since 2026-03-05 02:00", None, None)
    ]
    done = dbt_ledger("status", "--db", history.db, "--now", "2026-03-04T09:00")
    assert ("03-04 02:00 UTC succeeded" in done.stdout, "Later runs are left out" in done.stderr) == (True, True)


def test_stale_hours_count_once_where_incidents_overlap_and_an_open_one_counts(history, clock):
    add_nights(
        history, {11: {"results": OUTAGE}, 12: {"results": None}, 20: {"results": OUTAGE}, 21: {"results": OUTAGE}}
    )
    hours = "select count(*), round(sum(stale_seconds) / 3600) from bi.fct_incident_exposures"

    assert history.rows(hours) == [(3, 48 + 22)]


@pytest.mark.parametrize("wrong", [OUTAGE, None], ids=["failed", "late"])
def test_an_incident_keeps_the_id_that_its_problem_had(history, wrong):
    for night in NIGHTS[:10]:
        history.add(night, results=ALL)
    if wrong:
        history.add(NIGHTS[10], results=wrong)
    [(problem_id,)] = problems(history, "2026-03-12 09:00", "problem_id")
    for night in NIGHTS[11:]:
        history.add(night, results=ALL)

    assert history.rows("select problem_id from incidents") == [(problem_id,)]
    assert problems(history, "2026-03-12 09:00", "problem_id") == [(problem_id,)]


def test_it_has_its_worst_severity_and_the_past_that_of_the_time(history):
    statuses = {5: "warn", 6: "fail", 7: "warn"}
    add_nights(history, {day: {"results": [*ALL[:1], (UNIQUE, status), *ALL[2:]]} for day, status in statuses.items()})

    assert history.rows("select kind, severity, day(opened_at), day(resolved_at) from incidents") == [
        ("failed", "failure", 5, 8)
    ]
    assert [check(history, f"2026-03-0{day}T09:00") for day in (5, 6, 7)] == [0, 1, 0]


def test_skips_that_outlast_their_cause_are_an_incident(history):
    add_nights(history, {5: {"results": OUTAGE}})
    history.add("2026-03-05 10:00", results=green(ORDERS))

    assert history.rows(SPANS) == [
        ("failed", "orders", "05 02", "05 10", "passed"),
        ("skipped", "orders", "05 10", "06 02", "ran"),
    ]


def test_a_renamed_model_has_one_incident_and_a_removed_one_ends_then(history):
    renamed, other = model("purchases", sql="select 'orders'"), model("other", sql="select 'other'")
    history.add(NIGHTS[-4], nodes=[ORDERS, other], results=[(ORDERS, "error"), (other, "error")])
    history.add(NIGHTS[-3], nodes=[renamed], results=[(renamed, "error")])
    for night in NIGHTS[-2:]:
        history.add(night, nodes=[renamed], results=green(renamed))

    assert sorted(history.rows(SPANS)) == [
        ("failed", "other", "18 02", "19 02", "removed"),
        ("failed", "purchases", "18 02", "20 02", "passed"),
    ]


def test_it_hit_the_exposures_of_its_time(history):
    later = [ORDERS, UNIQUE, REVENUE, exposure("newer", REVENUE)]
    add_nights(history, {5: {"results": OUTAGE}} | {day: {"nodes": later} for day in range(10, 22)})

    assert history.rows("select exposure_unique_ids from incidents") == [([BOARD["unique_id"]],)]


def test_a_deadline_that_is_missed_on_two_days_is_one_incident(history):
    history.nodes[-1] = exposure("board", REVENUE, config={"meta": {"ledger": {"ready_by": "07:00 UTC"}}})
    add_nights(history, {5: {"results": OUTAGE}, 6: {"results": OUTAGE}})

    assert history.rows(SPANS)[1:] == [("late", "board", "05 07", "07 02", "ran")]


def test_a_dropped_table_is_late_until_it_leaves_the_project(history):
    nightly = {"args": {"select": ["tag:nightly"]}}
    dropped = nightly | {"results": ALL[:2]}
    removed = dropped | {"nodes": [ORDERS, UNIQUE]}
    add_nights(history, {day: nightly if day < 12 else dropped if day < 18 else removed for day in range(2, 22)})

    assert history.rows(SPANS) == [("late", "dbt build --select tag:nightly", "12 04", "18 02", "removed")]


def test_steps_that_never_started_are_late_only_once_the_failure_before_them_is_mended(history):
    for number, night in enumerate(NIGHTS, start=2):
        history.add(night, results=[(ORDERS, "error" if number in (12, 16) else "success")])
        if number not in (12, 16):
            history.add(night.replace(":00:", ":05:"), results=green(REVENUE))
    history.add("2026-03-16 10:00", results=green(ORDERS), command="run")

    assert history.rows(SPANS) == [
        ("failed", "orders", "12 02", "13 02", "passed"),
        ("failed", "orders", "16 02", "16 10", "passed"),
        ("late", "dbt build --select revenue", "16 10", "17 02", "ran"),
    ]


@pytest.mark.parametrize(("limit_hours", "night_count", "kept"), [(24, 7, [(3, 6, "ran")]), (240, 7, []), (24, 1, [])])
def test_a_lapse_of_checks_with_no_rhythm_is_kept_if_it_was_ever_a_problem(
    history, clock, limit_hours, night_count, kept
):
    raw, built = source("orders", error_after_hours=limit_hours), model("built")
    history.nodes = [raw, built]
    checks = history.add("2026-03-02 10:00", freshness=[(raw, "pass")]) / "sources.json"
    checks.write_text(checks.read_text().replace('"count": 24', f'"count": {limit_hours}'))
    for night in every("2026-03-02 02:00", night_count, days=1):
        history.add(night, results=green(built))
    history.rows("select 1")
    history.add("2026-03-06 15:00", freshness=[(raw, "pass")])
    clock("2026-03-06 16:00")

    ended = "select day(opened_at), day(resolved_at), ending from incidents where resolved_at is not null"
    assert history.rows(ended) == kept
    assert differences_from_a_rebuild(history.db) == {}
