"""A deadline that changes while it is missed. 2026-03-02 is a Monday."""

from datetime import datetime

import pytest

from dbt_ledger import load
from support.history import rows
from support.nodes import exposure, model
from support.verdict import green, is_missed

RATES = model("rates")


def promising(ready_by):
    return {"config": {"meta": {"ledger": {"ready_by": ready_by}}}}


SALES = model("sales", **promising("07:00 UTC"))
REVENUE = model("revenue", **promising("07:00 UTC"))
PLAIN = model("sales")
# The project before and after an edit that builds nothing of what the deadline waits for.
EDITS = {
    "the table is renamed": ([SALES], [REVENUE]),
    "the hour changes": ([SALES], [model("sales", **promising("08:00 UTC"))]),
    "both change": ([SALES], [model("revenue", **promising("06:00 UTC"))]),
    "the exposure is renamed": (
        [PLAIN, exposure("board", PLAIN, **promising("07:00 UTC"))],
        [PLAIN, exposure("panel", PLAIN, **promising("07:00 UTC"))],
    ),
    "it moves to the exposure": ([SALES], [PLAIN, exposure("board", PLAIN, **promising("07:00 UTC"))]),
}


def miss_and_edit(history, before, after):
    history.nodes = [RATES, *before]
    history.add("2026-03-02 02:00", results=green(RATES, before[0]))
    history.nodes = [RATES, *after]
    history.add("2026-03-03 10:00", results=green(RATES))


@pytest.mark.parametrize("edit", EDITS)
def test_a_miss_passes_to_the_deadline_that_takes_its_place_until_that_is_ready(history, clock, edit):
    before, after = EDITS[edit]
    miss_and_edit(history, before, after)
    assert is_missed(history, "2026-03-03 11:00")

    history.add("2026-03-03 12:00", results=green(RATES, after[0]))
    assert not is_missed(history, "2026-03-03 13:00")
    clock("2026-03-03 13:00")
    spans = "select hour(opened_at), hour(resolved_at), ending from incidents where job is null"
    assert history.rows(spans) == [(7, 12, "ran")]


@pytest.mark.parametrize("after", [PLAIN, model("sales", **promising("12:00 UTC"))], ids=["removed", "put off"])
def test_a_miss_ends_when_the_deadline_is_removed_or_put_off_to_a_time_that_has_not_come(history, after):
    miss_and_edit(history, [SALES], [after])

    assert not is_missed(history, "2026-03-03 11:00")


def test_a_miss_ends_when_the_table_that_has_the_deadline_is_built_under_a_new_name(history, clock):
    history.nodes = [SALES]
    history.add("2026-03-02 02:00", results=green(*history.nodes))
    history.nodes = [REVENUE]
    history.add("2026-03-03 10:00", results=green(*history.nodes))
    history.add("2026-03-04 02:00", results=green(*history.nodes))
    clock("2026-03-04 09:00")

    assert history.rows("select opened_at, resolved_at from incidents") == [
        (datetime(2026, 3, 3, 7), datetime(2026, 3, 3, 10, 0, 3))
    ]


def test_a_miss_stands_when_another_job_brings_the_new_hour(history):
    history.nodes = [RATES, SALES]
    for day in range(2, 6):
        history.add(f"2026-03-0{day} 05:00", results=green(RATES, SALES))
    history.nodes = [RATES, model("sales", **promising("08:00 UTC"))]
    history.add("2026-03-06 10:00", results=green(RATES), args={"select": ["rates"]})

    assert is_missed(history, "2026-03-06 11:00")


@pytest.mark.parametrize("ready_by", ["09:00 UTC", "07:00 UTC mon-fri", "07:00 UTC fri"])
def test_a_miss_that_has_passed_on_stands_until_the_new_deadline_next_falls(history, ready_by):
    history.nodes = [RATES, SALES]
    history.add("2026-03-05 02:00", results=green(RATES, SALES))
    history.nodes = [RATES, model("sales", **promising(ready_by))]
    for at in ("06 10:00", "07 07:30", "08 07:30"):
        history.add(f"2026-03-{at}", results=green(RATES))
        assert is_missed(history, f"2026-03-{at}:30")

    history.add("2026-03-08 12:00", results=green(*history.nodes))
    assert not is_missed(history, "2026-03-08 13:00")


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "in reverse"])
def test_a_miss_is_named_after_the_node_that_was_ready_last_in_any_load_order(history, tmp_path, clock, step):
    costs = model("costs", sql="select 2", **promising("07:00 UTC"))
    history.nodes = [SALES, costs]
    folders = [history.add("2026-03-02 02:00", results=green(SALES, costs))]
    history.nodes = [REVENUE, costs]
    folders.append(history.add("2026-03-03 10:00", results=green(costs)))
    for folder in folders[::step]:
        load(folder, db=tmp_path / "other.duckdb", lineage=False)
    clock("2026-03-03 11:00")

    assert rows(tmp_path / "other.duckdb", "select name from incidents where job is null") == [("revenue",)]


def test_a_miss_stands_when_the_hour_is_put_off_and_then_put_back(history):
    miss_and_edit(history, [SALES], [model("sales", **promising("12:00 UTC"))])
    history.nodes = [RATES, SALES]
    history.add("2026-03-03 11:00", results=green(RATES))

    assert is_missed(history, "2026-03-03 13:00")


def test_a_miss_stands_through_later_loads_however_often_it_has_passed_on(history):
    history.nodes = [RATES, SALES]
    history.add("2026-03-05 02:00", results=green(RATES, SALES))
    for day, weekday in (("06", "fri"), ("12", "thu"), ("17", "thu")):
        history.nodes = [RATES, model("sales", **promising(f"07:00 UTC {weekday}"))]
        history.add(f"2026-03-{day} 10:00", results=green(RATES))

        assert is_missed(history, f"2026-03-{day} 11:00")
