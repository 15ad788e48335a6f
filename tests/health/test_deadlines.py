from datetime import datetime

import pytest

from support.command import dbt_ledger
from support.nodes import exposure, model
from support.verdict import check, every, green, is_missed, problems

RAW = model("raw")
VIEW = model("staged", parents=[RAW], materialized="view")
RATES = model("rates")
MART = model("mart", parents=[VIEW, RATES])
DAILY = green(RAW, VIEW, RATES, MART)


def declare(history, ready_by="07:00 Europe/Berlin"):
    history.nodes = [
        RAW,
        VIEW,
        RATES,
        MART,
        exposure("sales", MART, config={"meta": {"ledger": {"ready_by": ready_by}}}),
    ]


def test_it_is_late_from_the_minute_that_passes_until_all_that_it_needs_is_refreshed_in_order(history, clock):
    declare(history)
    history.add("2026-03-02 02:00", results=DAILY)
    history.add("2026-03-03 02:00", results=green(MART, RATES))

    assert problems(history, "2026-03-03 05:59") == []
    assert problems(history, "2026-03-03 06:01", "kind, summary, blocked_unique_ids, exposure_unique_ids") == [
        (
            "late",
            "exposure sales missed the deadline of 07:00 Europe/Berlin on 2026-03-03",
            ["model.shop.raw"],
            ["exposure.shop.sales"],
        )
    ]

    history.add("2026-03-03 06:30", results=green(RAW))
    # The mart still has the data of the day before.
    assert problems(history, "2026-03-03 06:40", "blocked_unique_ids") == [(["model.shop.mart"],)]

    history.add("2026-03-03 06:45", results=green(MART))
    assert check(history, "2026-03-03 07:00") == 0
    clock("2026-03-04 06:01")
    assert history.rows("select day(day), is_met, minutes_to_spare from bi.fct_deadlines order by day") == [
        (2, True, 239),
        (3, False, -46),
        (4, False, None),
    ]


def test_a_miss_is_made_good_by_a_build_in_which_a_table_above_it_has_another_name(history, clock):
    declare(history)
    history.add("2026-03-02 02:00", results=DAILY)
    assert is_missed(history, "2026-03-03 06:01")

    renamed = model("exchange_rates")
    mart = model("mart", parents=[VIEW, renamed], sql="select 2")
    history.nodes = [RAW, VIEW, renamed, mart, history.nodes[-1]]
    history.add("2026-03-03 08:00", results=green(RAW, VIEW, renamed, mart))

    assert not is_missed(history, "2026-03-03 09:00")
    clock("2026-03-03 09:00")
    assert history.rows("select is_met, hour(ready_at) from deadlines order by day") == [(True, 2), (False, 8)]


@pytest.mark.parametrize(
    ("ready_by", "first", "due"),
    [
        ("07:00 Europe/Berlin", "2026-03-28", ["03-28 06:00", "03-29 05:00", "03-30 05:00"]),
        ("02:30 Europe/Berlin", "2026-03-28", ["03-28 01:30", "03-29 01:30", "03-30 00:30"]),
        ("07:00 America/New_York", "2026-10-31", ["10-31 11:00", "11-01 12:00", "11-02 12:00"]),
        ("Fri-Mon 09:00 Asia/Tokyo", "2026-03-02", ["03-02 00:00"]),
    ],
)
def test_it_falls_at_the_local_time_on_its_days(history, clock, ready_by, first, due):
    declare(history, ready_by)
    history.add(every(first, 2, hours=-1)[1], results=DAILY)
    clock(every(first, 2, hours=61)[1])

    assert [at for (at,) in history.rows("select strftime(due_at, '%m-%d %H:%M') from deadlines order by 1")] == due


def test_a_weekday_deadline_is_quiet_at_the_weekend(history):
    declare(history, "07:00 UTC mon-fri")
    history.add("2026-03-06 02:00", results=DAILY)

    assert [is_missed(history, f"2026-03-0{day} 07:01") for day in (7, 8, 9)] == [False, False, True]


def test_an_evening_build_counts_for_the_next_day_only_if_that_is_the_schedule(history):
    declare(history)
    for place, hour in (("evenings", "21:00"), ("mornings", "02:00")):
        for night in every(f"2026-03-02 {hour}", 3, days=1):
            history.add(night, results=DAILY, schema=place, label=place)
    history.add("2026-03-04 21:00", results=DAILY, schema="mornings", label="mornings")

    assert problems(history, "2026-03-05 06:01", "environment") == [("mornings",)]


def test_a_weekly_table_above_it_is_not_waited_for(history, clock):
    declare(history)
    for number, night in enumerate(every("2026-03-02 02:00", 17, days=1)):
        history.add(night, results=green(RAW, MART) if number % 7 else DAILY)
    clock("2026-03-18 12:00")

    assert history.rows("select bool_and(is_met), count(*) from deadlines where day >= '2026-03-09'") == [(True, 10)]


def test_models_that_inherit_one_are_one_problem_which_no_accepted_failure_hides(history):
    meta = {"ledger": {"ready_by": "06:00 UTC"}}
    history.nodes = [RAW, *(marts := [model(name, parents=[RAW], config={"meta": meta}) for name in "abc"])]
    history.add("2026-03-02 02:00", results=[(RAW, "error"), *((mart, "skipped") for mart in marts)])
    dbt_ledger("accept", "raw", "--reason", "known", "--db", history.db, "--now", "2026-03-02 03:00")

    assert [check(history, f"2026-03-02 {time}") for time in ("05:00", "06:01")] == [0, 1]
    assert history.rows("select summary from problems_at('2026-03-02 06:01') where not is_accepted") == [
        ("model a and 2 more missed the deadline of 06:00 UTC on 2026-03-02",)
    ]


def test_only_executed_code_changes_it_and_past_days_keep_theirs(history, clock):
    declare(history, "07:00 UTC")
    history.add("2026-03-02 02:00", results=DAILY)
    declare(history, "09:00 UTC")
    history.add("2026-03-03 02:00", results=DAILY)
    history.add("2026-03-03 12:00", nodes=[RAW], results=green(RAW), command="compile")
    clock("2026-03-04 10:00")

    assert history.rows("select due_at, is_met from deadlines order by day") == [
        (datetime(2026, 3, 2, 7), True),
        (datetime(2026, 3, 3, 9), True),
        (datetime(2026, 3, 4, 9), False),
    ]


def test_a_mistake_is_a_warning_that_names_the_node_and_the_key(history):
    mistakes = [
        {"ready_by": 420},
        {"ready_by": "07:00 Mars/Olympus"},
        {"readyby": "x"},
        {"ignore": ["nope"]},
        {"notify": 3},
        "x",
    ]
    history.nodes = [model(f"m{n}", meta={"ledger": given}) for n, given in enumerate(mistakes)]
    folder = history.add("2026-03-02", results=green(*history.nodes))
    done = dbt_ledger("load", folder, "--db", history.root / "other.duckdb", "--no-lineage")

    assert done.returncode == 0
    assert [line.split()[1:3] for line in done.stderr.splitlines()] == [
        [f"model.shop.m{n}:", f"meta.ledger{key}"]
        for n, key in enumerate([".ready_by", ".ready_by", ".readyby", ".ignore", ".notify", ""])
    ]
    assert history.rows("select kind, severity, count(*) from problems_at('2026-03-02') group by all") == [
        ("misdeclared", "warning", 6)
    ]


def test_a_miss_ends_when_production_is_built_in_the_schema_that_it_moved_to(history, clock):
    declare(history)
    for night in every("2026-03-02 02:00", 9, days=1):
        history.add(night, results=DAILY, label="prod")
    history.add("2026-03-11 08:00", results=green(RATES), label="prod")
    for start in ["2026-03-11 19:00", *every("2026-03-12 02:00", 5, days=1)]:
        history.add(start, results=DAILY, label="prod", schema="moved")
    clock("2026-03-16 09:00")

    assert history.rows("select opened_at, resolved_at, ending from incidents where name = 'sales'") == [
        (datetime(2026, 3, 11, 6), datetime(2026, 3, 11, 19), "replaced")
    ]


def test_a_freeze_does_not_make_its_days_of_the_week_days_of_rest(history):
    declare(history)
    for night in (*every("2026-03-02 02:00", 8, days=1), *every("2026-03-22 02:00", 4, days=1)):
        history.add(night, results=DAILY)
    history.add("2026-03-26 02:00", results=green(MART, RATES))
    history.add("2026-03-12 12:00", results=green(MART, RATES))
    dbt_ledger("pause", "--from", "2026-03-10", "--until", "2026-03-21", "--reason", "Freeze", "--db", history.db)

    assert is_missed(history, "2026-03-26 06:30")


@pytest.mark.parametrize(("paused", "is_kept"), [("dbt build", False), ("dbt build --select tag:all", True)])
def test_it_is_paused_with_the_job_that_meets_it_and_not_with_a_more_frequent_one(history, paused, is_kept):
    declare(history)
    for day in range(2, 10):
        history.add(f"2026-03-{day:02} 02:00", results=DAILY)
        for hour in (10, 13, 16):
            history.add(f"2026-03-{day:02} {hour}:00", results=DAILY, args={"select": ["tag:all"]})
    dbt_ledger("pause", paused, "--from", "2026-03-10", "--until", "2026-03-20", "--reason", "Rest", "--db", history.db)

    assert is_missed(history, "2026-03-10 06:30") == is_kept


def test_a_pinned_job_that_reads_a_table_under_its_old_name_makes_good_no_miss(history, clock):
    declare(history)
    pinned = history.nodes
    renamed = model("exchange_rates")
    mart = model("mart", parents=[VIEW, renamed], sql="select 2")
    main = [RAW, VIEW, renamed, mart, pinned[-1]]
    early, late = {"exclude": ["mart"]}, {"select": ["mart"]}
    for number in range(2, 12):
        history.nodes = pinned if number < 8 else main
        history.add(f"2026-03-{number:02} 01:00", results=green(*history.nodes[:3]), args=early)
        history.nodes = pinned if number < 11 else main
        history.add(f"2026-03-{number:02} 03:00", results=green(history.nodes[3]), args=late)
    clock("2026-03-11 04:00")

    spans = "select day(opened_at), day(resolved_at), hour(resolved_at), ending from incidents where name = 'sales'"
    assert history.rows(spans) == [(8, 11, 3, "ran")]


def test_the_days_missed_before_a_move_are_kept(history, clock):
    declare(history)
    for night in every("2026-03-02 02:00", 10, days=1):
        history.add(night, results=DAILY, label="prod", schema="old")
    for night in every("2026-03-14 02:00", 3, days=1):
        history.add(night, results=DAILY, label="prod", schema="new")
    clock("2026-03-16 09:00")

    assert history.rows("select day(day) from deadlines where not is_met order by day") == [(12,), (13,)]
    spans = "select day(opened_at), day(resolved_at), ending from incidents where name = 'sales'"
    assert history.rows(spans) == [(12, 14, "replaced")]
