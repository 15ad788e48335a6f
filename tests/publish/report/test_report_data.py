"""What the report holds. tests_heavy/browser checks how it is drawn."""

import base64
import gzip
import json
import re
from datetime import date
from importlib.resources import files

import pytest

from dbt_ledger.publish.report import gather, timeline, verdict
from support.command import dbt_ledger
from support.history import rows
from support.nodes import generic_test, model, singular_test

ORDERS = model("orders")
REVENUE = model("revenue", parents=[ORDERS])
UNIQUE = generic_test("unique", ORDERS, "id")


def day(text):
    return (date.fromisoformat(text) - date(1970, 1, 1)).days


def named(listed, name):
    (found,) = (row for row in listed if row["unique_id"].split(".")[2] == name)
    return found


@pytest.fixture
def report_of(tmp_path):
    def write(db, *options):
        out = tmp_path / "report.html"
        done = dbt_ledger("report", "--db", db, "--out", out, *options)
        assert done.returncode == 0, done.stderr
        packed = re.search(r'<script id="data"[^>]*>([^<]*)<', out.read_text(encoding="utf-8"))[1]
        return json.loads(gzip.decompress(base64.b64decode(packed)))

    return write


def test_it_says_what_status_says(report_of, demo_db):
    options = ["--max-age", "99999d"]
    status = json.loads(dbt_ledger("status", "--db", demo_db, "--format", "json", *options).stdout)
    shown = report_of(demo_db, *options)["status"]

    assert (shown["outcome"], shown["headline"]) == ("failure", status["headline"])
    assert [["".join(word["text"] for word in line) for line in one["lines"]] for one in shown["concerns"]] == [
        [concern["summary"], *concern["details"]] for concern in status["concerns"]
    ]


def test_the_demo_shows_its_staged_incidents(report_of, demo_db):
    report = report_of(demo_db)
    nights = {number: night["outcome"] for number, night in enumerate(report["nights"], start=1)}
    slow = named(report["nodes"], "fct_station_days")

    assert {number: outcome for number, outcome in nights.items() if outcome != "success"} == {
        **dict.fromkeys((3, 8, 13, 14), "failure"),
        5: "recovered",
    }
    assert [(test["name"], test["marks"], test["is_flaky"]) for test in report["tests"][:2]] == [
        ("unique_stg_payments_payment_id", "ppppppppppppff", False),
        ("not_null_mart_ridership_weather_rain_mm", "ppfppppfpppppp", True),
    ]
    assert slow["regression"]["after_seconds"] > slow["regression"]["before_seconds"] + 3
    assert slow["changes"] == [{"day": report["nights"][6]["day"], "change": "sql"}]
    assert (report["sources"][0]["name"], report["sources"][0]["status"]) == ("fleet.repairs", "error")


def test_a_history_keeps_builds_apart_from_refreshes_skips_compiles_and_other_environments(report_of, history):
    history.nodes = [ORDERS]
    for hour, seconds in ((1, 1), (2, 2), (3, 9)):
        history.add(f"2026-03-01T0{hour}:00", results=[(ORDERS, ("success", seconds))])
    history.add("2026-03-02T02:00", results=[(ORDERS, ("success", 100))], args={"full_refresh": True})
    history.add("2026-03-03T02:00", results=[(ORDERS, "error")])
    history.add("2026-03-04T02:00", results=[(ORDERS, "skipped")])
    history.add("2026-03-04T03:00", results=[(ORDERS, ("success", 0.1))], command="generate")
    history.add("2026-03-04T04:00", results=[(ORDERS, ("success", 50))], schema="dev")
    report = report_of(history.db)

    assert [json.loads(row["json"]) for row in report["histories"]] == [
        {
            "days": [day("2026-03-01")],
            "seconds": [2],
            "refresh_days": [day("2026-03-02")],
            "refresh_seconds": [100],
            "failed_days": [day("2026-03-03")],
            "skipped_days": [day("2026-03-04")],
        }
    ]
    assert named(report["nodes"], "orders")["status"] == "error"


def test_a_cell_of_the_grid_tells_how_the_day_ended(report_of, history):
    sums = singular_test("sums_agree", ORDERS, REVENUE)
    history.nodes = [ORDERS, REVENUE, UNIQUE, sums]
    days = [["pass"], ["fail", "pass"], ["pass", "error"], ["fail", "skipped"], ["skipped"], ["warn"]]
    for number, statuses in enumerate(days, start=1):
        for hour, status in enumerate(statuses):
            history.add(f"2026-03-0{number}T0{hour}:00", results=[(UNIQUE, status)])
    history.add("2026-03-06T09:00", results=[(UNIQUE, "success"), (sums, "success")], command="generate")
    history.add("2026-03-07T02:00", results=[(sums, "pass")])

    assert [(test["marks"], test["tested_unique_ids"]) for test in report_of(history.db)["tests"]] == [
        ("prffsw.", ["model.shop.orders"]),
        ("......p", ["model.shop.orders", "model.shop.revenue"]),
    ]


def test_the_timeline_has_last_nights_runs_and_marks_the_chain_with_its_slowest_tests(report_of, history):
    other, quick = model("other"), generic_test("not_null", ORDERS, "id")
    history.nodes = [ORDERS, REVENUE, UNIQUE, quick, other]
    history.add("2026-03-01T02:00", results=[(ORDERS, "success")])
    timed = [(ORDERS, 4), (UNIQUE, 2), (quick, 1), (other, 3), (REVENUE, 5)]
    results = [(node, ("success" if node["resource_type"] == "model" else "pass", took)) for node, took in timed]
    history.add("2026-03-01T23:30", results=results)
    history.add("2026-03-02T00:30", results=[(UNIQUE, "pass")], command="test")
    build, test = report_of(history.db)["runs"]

    assert (build["command"], test["command"]) == ("build", "test")
    assert [(bar["name"], bar["start"], bar["end"], bar["is_critical"]) for bar in build["bars"]] == [
        ("orders", 0, 4, True),
        ("unique_orders_id", 4, 6, True),
        ("not_null_orders_id", 6, 7, False),
        ("other", 7, 10, False),
        ("revenue", 10, 15, True),
    ]


def test_a_crowded_timeline_joins_short_nodes_but_never_a_failure_or_the_chain(report_of, history, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_BARS", 5)
    history.nodes = [model(f"m{number:02}") for number in range(40)]
    special = {10: ("error", 1), 20: ("success", 2)}
    results = [(node, special.get(number, "success")) for number, node in enumerate(history.nodes)]
    history.add("2026-03-01T02:00", results=results)
    report = report_of(history.db)

    assert [(bar["name"], bar["node_count"], bar["end"]) for bar in report["runs"][0]["bars"]] == [
        (None, 10, 10),
        ("m10", 1, 11),
        (None, 9, 20),
        ("m20", 1, 22),
        (None, 16, 38),
        (None, 3, 41),
    ]
    assert "The names of 38 short nodes in the timeline, where they share bars." in report["left_out"]


def test_a_night_on_which_everything_fails_stays_small(report_of, history, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_BARS", 2)
    history.nodes = [model(f"m{number}") for number in range(8)]
    history.add(
        "2026-03-01T02:00", results=zip(history.nodes, [("success", 2), *["success"] * 2, *["error"] * 5], strict=True)
    )
    (run,) = report_of(history.db)["runs"]

    assert [(bar["outcome"], bar["node_count"]) for bar in run["bars"]] == [
        ("success", 1),
        ("success", 2),
        ("failure", 5),
    ]


def test_it_says_what_each_limit_left_out(report_of, history, monkeypatch):
    monkeypatch.setattr(gather, "MOST_TEST_NIGHTS", 2)
    monkeypatch.setattr(gather, "MOST_HISTORY_POINTS", 6)
    monkeypatch.setattr(timeline, "MOST_RUNS", 1)
    monkeypatch.setattr(verdict, "MOST_CONCERNS", 1)
    history.nodes = [ORDERS, model("wordy", description="word " * 500), UNIQUE]
    for start in ("01T02", "02T02", "03T02", "04T02", "05T02", "05T03"):
        history.add(f"2026-03-{start}:00", results=[(ORDERS, "success"), (UNIQUE, "fail")])
    report = report_of(history.db, "--max-age", "1h")

    assert json.loads(report["histories"][0]["json"])["days"] == [day(f"2026-03-0{number}") for number in (3, 4, 5)]
    assert report["tests"][0]["marks"] == "ff"
    assert len(named(report["nodes"], "wordy")["description"]) == gather.LONGEST_DESCRIPTION + 1
    assert report["left_out"][:-1] == [
        "Concerns after the worst 1 of 2: see dbt-ledger status --all.",
        "History before 2026-03-03: 2 invocations.",
        "Test results before 2026-03-04: 3 nights.",
        "Single results on a day (UTC) with several: a model shows their median time, and a test its last.",
        "The timelines of 1 shorter invocation of last night.",
        "The ends of 1 long description.",
    ]


def test_it_holds_no_code_config_or_meta(report_of, history):
    hidden = {"sql": "select 'hush'", "config": {"post-hook": ["hush"]}, "meta": {"note": "hush"}}
    history.nodes = [model("orders", description="Shown.", **hidden)]
    history.add("2026-03-01T02:00", results=[(ORDERS, {"status": "success", "compiled_code": "select 'hush'"})])
    text = json.dumps(report_of(history.db))

    assert "Shown." in text
    assert "hush" not in text


def test_its_queries_read_only_public_views(db):
    public = {name for (name,) in rows(db, "select relation from help")}
    queries = "".join(query.read_text() for query in files("dbt_ledger.publish.report").joinpath("queries").iterdir())

    assert "_ledger" not in queries
    assert {"job_runs", "critical_path"} <= set(re.findall(r"\bmain\.(\w+)", queries)) <= public
