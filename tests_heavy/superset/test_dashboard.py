"""The dashboard as a user gets it: exported, imported with the printed command, and opened in a browser."""

import re
import shlex
import time

import pytest

from dbt_ledger import load
from dbt_ledger.ingest.demo import HISTORY, LAST_MORNING
from support.command import dbt_ledger
from support.history import History
from support.nodes import model
from support.postgres import PASSWORD

CHART_COUNT = 21
# What is staged in the demo.
DEMO_NUMBERS = {"Failed or late jobs": 0, "Failing models": 0, "Failing tests": 1, "Stale sources": 1, "Regressions": 1}
DEMO_NAMES = {
    "Latest jobs": "failure",
    "What is wrong now": "unique_stg_payments_payment_id",
    "Tests that fail or warn now": "unique_stg_payments_payment_id",
    "Tests that fail and recover unchanged": "not_null_mart_ridership_weather_rain_mm",
    "Models that got slower and still are": "fct_station_days",
    "Sources at their last check": "fleet.repairs",
}


@pytest.fixture(scope="module")
def demo_db(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.duckdb"
    load(HISTORY, db=path)
    return path


@pytest.fixture
def install(superset, page, tmp_path, monkeypatch):
    """Export, run the command that the export prints, and return the id of the new dashboard."""

    monkeypatch.setenv("DBT_LEDGER_NOW", LAST_MORNING)

    def install(db, destination):
        done = dbt_ledger("export", destination, "--db", db, "--superset", tmp_path / "dashboard.zip")
        assert done.returncode == 0, done.stderr
        superset(*shlex.split(re.search(r"`superset (.*)`", done.stdout)[1]))
        return max(get(page, "dashboard/")["ids"])

    return install


def get(page, path):
    response = page.request.get(f"/api/v1/{path}")
    assert response.ok, response.text()
    return response.json()


def chart_rows(page, dashboard, action):
    """The rows that the browser receives for each chart, by title, as a result of `action`."""
    titles = {chart["id"]: chart["slice_name"] for chart in get(page, f"dashboard/{dashboard}/charts")["result"]}
    responses = {}

    def keep(response):
        if asked := re.search(r"chart/data\?form_data=%7B%22slice_id%22%3A(\d+)", response.url):
            responses[titles[int(asked[1])]] = response

    page.on("response", keep)
    action()
    deadline = time.monotonic() + 300
    while len(responses) < CHART_COUNT and time.monotonic() < deadline:
        page.wait_for_timeout(200)
    page.remove_listener("response", keep)
    assert len(responses) == len(titles) == CHART_COUNT
    assert {title: response.text() for title, response in responses.items() if not response.ok} == {}
    return {title: response.json()["result"][0]["data"] for title, response in responses.items()}


def open_dashboard(page, dashboard):
    return chart_rows(page, dashboard, lambda: page.goto(f"/superset/dashboard/{dashboard}/"))


def choose(page, position, value):
    page.locator(".ant-select-selector").nth(position).click()
    page.locator(".ant-select-dropdown:visible .ant-select-item-option", has_text=value).click()


def assert_shows_the_demo(page, dashboard):
    rows = open_dashboard(page, dashboard)

    assert [title for title, found in rows.items() if not found] == []
    assert {title: rows[title][0][title] for title in DEMO_NUMBERS} == DEMO_NUMBERS
    for title, name in DEMO_NAMES.items():
        assert any(name in str(value) for value in rows[title][0].values()), title
    # Fourteen nights of prod, without the dev run and without counting the retry.
    jobs = rows["Jobs by outcome"]
    assert [sum(day[outcome] for day in jobs) for outcome in ("Succeeded", "Mended by a retry", "Failed")] == [9, 1, 4]
    assert max(day["Pass rate"] for day in rows["Test pass rate, without skips"]) == 1
    assert 0.9 < min(day["Pass rate"] for day in rows["Test pass rate, without skips"]) < 1
    # Each is drawn too: a chart that fails to draw shows an alert in place of these.
    drawn = ".dashboard-chart :is(canvas, tbody, .header-line)"
    page.wait_for_function(
        "([drawn, count]) => document.querySelectorAll(drawn).length >= count", arg=[drawn, CHART_COUNT]
    )
    assert page.locator(".dashboard-chart [role=alert]").all_inner_texts() == []


def test_every_chart_shows_the_demo_from_a_duckdb_file(demo_db, install, page, tmp_path):
    dashboard = install(demo_db, tmp_path / "bi.duckdb")

    assert_shows_the_demo(page, dashboard)
    page.wait_for_timeout(2000)
    page.screenshot(path=tmp_path / "dashboard.png")
    for chart in get(page, f"dashboard/{dashboard}/charts")["result"]:
        assert get(page, f"chart/{chart['id']}/data/")["result"][0]["rowcount"] > 0, chart["slice_name"]

    choose(page, 1, "dev")
    rows = chart_rows(page, dashboard, page.get_by_role("button", name="Apply").click)
    assert [day["Succeeded"] for day in rows["Jobs by outcome"]] == [1]
    assert [row["kind"] for row in rows["What is wrong now"]] == ["old"]


def test_every_chart_shows_the_demo_from_postgres_once_superset_has_the_password(demo_db, install, page, postgres_url):
    dashboard = install(demo_db, f"{postgres_url}?schema=dbt_history")
    database = max(get(page, "database/")["ids"])
    uri = get(page, f"database/{database}/connection")["result"]["sqlalchemy_uri"]
    page.request.put(
        f"/api/v1/database/{database}",
        data={"sqlalchemy_uri": uri.replace("@", f":{PASSWORD}@")},
        headers={"X-CSRFToken": get(page, "security/csrf_token/")["result"]},
        fail_on_status_code=True,
    )

    assert_shows_the_demo(page, dashboard)


def test_a_running_superset_shows_the_next_export_by_project_with_markup_as_text(install, page, tmp_path):
    markup = '<a href="/elsewhere">Finance</a>'
    history = History(tmp_path, tmp_path / "ledger.duckdb")
    orders, leads = model("orders", meta={"owner": markup}), model("leads", package="crm")
    history.add("2026-03-01", nodes=[orders], results=[(orders, "success")], label="prod")
    history.add("2026-03-01 12:00", nodes=[leads], results=[(leads, "success")], project="crm", label="ci")
    dashboard = install(history.db, tmp_path / "bi.duckdb")
    assert open_dashboard(page, dashboard)["Failing models"] == [{"Failing models": 0}]

    history.add("2026-03-02", nodes=[orders], results=[(orders, "error")], label="prod")
    assert dbt_ledger("export", tmp_path / "bi.duckdb", "--db", history.db).returncode == 0
    assert open_dashboard(page, dashboard)["Failing models"] == [{"Failing models": 1}]
    page.get_by_text(markup).wait_for()
    assert page.locator("a[href='/elsewhere']").count() == 0

    choose(page, 0, "crm")
    choose(page, 1, "ci")
    rows = chart_rows(page, dashboard, page.get_by_role("button", name="Apply").click)
    assert [row["model"] for row in rows["Slowest models (seconds)"]] == ["leads"]
