"""Ledgers that hold little, text that looks like markup, and real projects."""

import os
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from playwright.sync_api import expect

from dbt_ledger import load
from support.nodes import generic_test, model, source

ORDERS = model("orders", columns=["id"])
UNIQUE = generic_test("unique", ORDERS, "id")
RAW = source("orders", error_after_hours=24)
MARKUP = "</script></title></pre></noscript><img src=x onerror=alert(1)><!-- $data & \"'"


def empty_sections(page):
    return page.locator("section:has(> .empty)").evaluate_all("sections => sections.map((section) => section.id)")


def assert_no_missing_value_shows(page):
    # The project's own messages and descriptions may use any word.
    page.locator(".quoted, .description").evaluate_all("quotes => quotes.forEach((quote) => quote.remove())")
    assert re.findall(r"\b(?:undefined|NaN|Infinity|null|1970)\b|\[object", page.locator("main").inner_text()) == []


@pytest.mark.parametrize(
    ("given", "empty"),
    [
        pytest.param({"nodes": [ORDERS, UNIQUE]}, "nights timeline durations tests freshness", id="only a manifest"),
        pytest.param(
            {"nodes": None, "results": [(ORDERS, "success"), (UNIQUE, "fail")]}, "coverage freshness", id="only results"
        ),
        pytest.param(
            {"nodes": None, "freshness": [(RAW, "error")]},
            "nights timeline durations tests coverage",
            id="only freshness",
        ),
        pytest.param(
            {"nodes": None, "catalog": [(ORDERS, {"id": "int"})]},
            "nights timeline durations tests coverage freshness models",
            id="only a catalog",
        ),
        pytest.param({"nodes": [ORDERS, UNIQUE], "results": []}, "durations tests freshness", id="nothing selected"),
        pytest.param(
            {"nodes": [ORDERS, UNIQUE, RAW], "results": [(ORDERS, "success"), (UNIQUE, "pass")]},
            "causes freshness",
            id="one good night",
        ),
    ],
)
def test_a_thin_ledger_says_what_it_lacks(visit, write_report, history, given, empty):
    history.add("2026-03-01T02:00", **given)
    page = visit(write_report(history.db))

    assert set(empty_sections(page)) == set(empty.split())
    assert_no_missing_value_shows(page)


def test_one_night_ranks_the_models_in_place_of_trends(visit, write_report, history):
    history.nodes = [ORDERS, model("revenue")]
    history.add(
        "2026-03-01T02:00", results={"model.shop.orders": ("success", 30), "model.shop.revenue": ("success", 120)}
    )
    page = visit(write_report(history.db))

    expect(page.locator("#durations .bars li")).to_have_text(["revenue2 min", "orders30 s"])
    assert page.locator("#durations .bar").evaluate_all("bars => bars.map((bar) => bar.style.width)") == ["100%", "25%"]


def test_each_of_last_nights_runs_has_a_timeline(visit, write_report, history):
    history.nodes = [ORDERS, UNIQUE]
    history.add("2026-03-01T02:00", results=[(ORDERS, ("success", 9))], command="run")
    history.add("2026-03-01T02:30", results=[(UNIQUE, "warn")], command="test")
    page = visit(write_report(history.db))
    expect(page.locator("#timeline")).to_contain_text("The dbt run of 1 Mar 2026, 02:00 UTC")

    page.get_by_role("button", name="02:30 dbt test").click()
    expect(page.locator("#timeline")).to_contain_text("The dbt test of 1 Mar 2026, 02:30 UTC")
    expect(page.locator("#timeline .legend")).to_contain_text("Warned")


def test_names_descriptions_and_messages_stay_text(visit, write_report, browser, history):
    raw = source(MARKUP, error_after_hours=24)
    odd = model(MARKUP, parents=[raw], description=f"About {MARKUP}", meta={"owner": f"Team {MARKUP}"})
    test = generic_test("unique", odd, "id")
    history.nodes = [raw, odd, test, model("__proto__", parents=[odd])]
    history.add("2026-03-01T02:00", results=[(odd, "success"), (test, "pass")], label=MARKUP, project=MARKUP)
    failure = {"status": "error", "message": f"Oops {MARKUP}", "thread_id": MARKUP}
    history.add("2026-03-02T02:00", results=[(odd, failure)], freshness=[(raw, "error")], label=MARKUP, project=MARKUP)
    report = write_report(history.db)
    page = visit(report)

    assert page.title() == f"{MARKUP} · {MARKUP} · dbt-ledger"
    shared_message = f"Oops {MARKUP[:-2]}…"  # What a message quotes is cut from a report.
    expect(page.locator("#causes")).to_contain_text(shared_message)
    expect(page.locator(".description")).to_have_text(f"About {MARKUP}")
    for part in (".identity", "#timeline", "#durations", "#tests", "#freshness", ".picker", "#model .name"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    page.locator("#model ul.children a").click()
    expect(page.locator("#model .name")).to_have_text("__proto__")
    page.locator("#model ul.parents a").click()
    expect(page.locator("#model .name")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0

    with browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto(report.as_uri())
        assert shared_message in plain.locator("pre").inner_text()
        assert plain.locator("img").count() == 0


def test_the_policy_stops_requests_and_foreign_scripts(browser, demo_report, tmp_path):
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    attempt = """async (url) => {
        await fetch(`${url}/fetch`, { mode: "no-cors" }).catch(() => {});
        await new Promise((done) => Object.assign(new Image(), { onerror: done, src: `${url}/image` }));
        document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = true" }));
        return window.ran === true;
    }"""
    unguarded = tmp_path / "unguarded.html"
    unguarded.write_text("<p>No policy</p>")
    with HTTPServer(("127.0.0.1", 0), Recorder) as server, browser.new_context() as context:
        Thread(target=server.serve_forever, daemon=True).start()
        page, outcomes = context.new_page(), []
        for path in (demo_report, unguarded):
            page.goto(path.as_uri())
            outcomes.append((page.evaluate(attempt, f"http://127.0.0.1:{server.server_port}"), list(asked)))
        server.shutdown()

    assert outcomes == [(False, []), (True, ["/fetch", "/image"])]


CORPUS = os.environ.get("DBT_LEDGER_CORPUS")


@pytest.mark.skipif(not CORPUS, reason="DBT_LEDGER_CORPUS does not name a folder of real target folders")
@pytest.mark.parametrize("folder", sorted(Path(CORPUS).glob("*/")) if CORPUS else [None], ids=lambda f: f and f.name)
def test_a_real_project_draws(visit, write_report, tmp_path, folder):
    db = tmp_path / "ledger.duckdb"
    load(folder, db=db, env="prod")
    page = visit(write_report(db))

    assert page.locator("section > h2:only-child").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 1360
    assert_no_missing_value_shows(page)
