import json

import pytest

from support.command import dbt_ledger
from support.history import invocation, write_folder
from support.nodes import exposure, generic_test, macro, model

CENTS = macro("cents", "x / 100")
STAGED = model("staged", sql="select\n    1 as id")
ORDERS = model("orders", parents=[STAGED])
USERS = model("users", macros=[CENTS["unique_id"]])
UNIQUE = generic_test("unique", ORDERS, "id")
BOARD = exposure("board", ORDERS)
PROJECT = [CENTS, STAGED, ORDERS, USERS, UNIQUE, BOARD]


def folder(tmp_path, *edited, without=(), name="branch", version="1.11.17", base=PROJECT):
    nodes = {node["unique_id"]: node for node in (*base, *edited) if node not in without}
    artifacts = invocation("2026-04-01", nodes=nodes.values(), schema="ci")
    artifacts["manifest"]["metadata"]["dbt_version"] = version
    return write_folder(tmp_path / name, artifacts)


def diff(db, *args):
    done = dbt_ledger("diff", *args, "--db", db)
    assert done.returncode == 0, done.stderr
    return done.stdout


def report(db, *args):
    return json.loads(diff(db, *args, "--format", "json"))


@pytest.fixture
def prod(history):
    for day, seconds in enumerate([10, 500, 20], start=1):
        results = [(STAGED, ("success", seconds)), (ORDERS, ("success", 30)), (USERS, ("success", 149))]
        history.add(f"2026-03-0{day}", nodes=PROJECT, results=[*results, (UNIQUE, "pass")], label="prod")
    history.add("2026-03-04", nodes=PROJECT, results=[(STAGED, ("error", 900)), (ORDERS, "skipped")], label="prod")
    return history.db


def test_the_text_report(prod, tmp_path):
    staged = model("staged", sql="select\n    2 as id", materialized="view")
    branch = folder(tmp_path, staged, model("fresh"), USERS | {"tags": ["daily"]}, without=[UNIQUE])

    assert diff(prod, "prod", branch).splitlines() == [
        "From what prod has built, up to dbt build of 2026-03-04 00:00 UTC in prod (2026-03-04)",
        f"To   {branch}",
        "",
        "4 changes",
        "  added     model.shop.fresh",
        "            @@ -0,0 +1 @@",
        "            +select 1 as id",
        "  modified  model.shop.staged  (body, configs)",
        "            materialized: table -> view",
        "            @@ -1,2 +1,2 @@",
        "             select",
        "            -    1 as id",
        "            +    2 as id",
        "  modified  model.shop.users  (tags; selects nothing)",
        '            tags: [] -> ["daily"]',
        "  removed   test.shop.unique_orders_id",
        "",
        "Slim CI would run 3 of 4 nodes: 3 models.",
        "That should take 50.0 s of node time, against 3.3 min for a full build (25%).",
        "It leaves out 1 node with no recorded run.",
        "      30.0 s  model.shop.orders",
        "      20.0 s  model.shop.staged",
        "  no history  model.shop.fresh",
        "",
        "1 exposure affected",
        "  board  (Finance, finance@example.com)",
        "      below model.shop.staged",
    ]


def test_a_macro_edit_reaches_its_callers_and_stored_states_agree(prod, tmp_path):
    found = report(prod, "2026-03-01", folder(tmp_path, macro("cents", "x / 10")))

    assert [(change["unique_id"], change["aspects"], change["macros"]) for change in found["changes"]] == [
        ("macro.shop.cents", ["body"], []),
        ("model.shop.users", ["macros"], ["macro.shop.cents"]),
    ]
    assert found["estimate"] == {
        "environment": "prod",
        "slim": {"node_count": 1, "untimed_count": 0, "seconds": 149},
        "full": {"node_count": 4, "untimed_count": 0, "seconds": 200},
    }
    assert found["exposures"] == found["full_build_reasons"] == report(prod, "2026-03-01", "prod")["changes"] == []


def test_upgrades_call_for_a_full_build_and_folders_need_no_ledger(tmp_path):
    def installed(text):
        return [macro("star", text, package="utils"), macro("generate_schema_name", text, package="dbt")]

    before = folder(tmp_path, *installed("old"), name="main")
    after = folder(tmp_path, *installed("new"), macro("generate_schema_name", "mine"), version="1.12.0")

    assert report(tmp_path / "none.duckdb", before, after)["full_build_reasons"] == [
        "dbt changed from 1.11.17 to 1.12.0",
        "the package utils changed",
        "the macro generate_schema_name changed, and dbt calls it on any model's behalf",
    ]
    assert not (tmp_path / "none.duckdb").exists()


def test_a_secret_is_neither_shown_nor_taken_for_an_edit(history, tmp_path, monkeypatch):
    def salted(salt, comment=""):
        return model("users", sql=f"select md5(id || '{salt}')\nfrom users{comment}")

    monkeypatch.setenv("HASH_SALT", "pepper-and-salt")
    history.add("2026-03-01", nodes=[salted("pepper-and-salt")], results=[(USERS, "success")], label="prod")
    db = history.db
    monkeypatch.delenv("HASH_SALT")

    def sql_diffs(node):
        return [change["sql_diff"] for change in report(db, "prod", folder(tmp_path, node, base=[]))["changes"]]

    assert sql_diffs(salted("pepper-and-salt")) == []
    assert sql_diffs(salted("pepper-and-salt", " -- all")) == [
        "@@ -1,2 +1,2 @@\n select md5(id || '***')\n-from users\n+from users -- all"
    ]
    assert sql_diffs(salted("a-rotated-salt")) == [
        "@@ -1,2 +1,2 @@\n-select md5(id || '***')\n+select md5(id || '***(changed)')\n from users"
    ]


def test_markdown_keeps_users_text_inert_and_fits_a_comment(tmp_path):
    from markdown_it import MarkdownIt

    hostile = "` ```\n</details><img src=x>\n````\n# @everyone [link](https://example.com)"
    edited = [model("staged", sql=hostile, config={"meta": {hostile: hostile}}), BOARD | {"label": hostile}]
    many = [model(f"wide_{n}", sql="select 1\n" * 200) for n in range(600)]
    before, after = folder(tmp_path, name="main"), folder(tmp_path, *edited, *many)

    markdown = diff(tmp_path / "none.duckdb", before, after, "--format", "markdown")

    html = MarkdownIt().render(markdown)
    assert "&lt;img src=x&gt;" in html
    assert [html.count(tag) for tag in ("<img", "<a ", "<h1", "<details>", "</details>")] == [0, 0, 0, 2, 2]
    assert len(markdown) < 65_536
    assert "more SQL diffs" in markdown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "There is no"),
        ('{"metadata": {"dbt_schema_version": "dbt/manifest/v12.json"}, "nodes": {', "cut off"),
        ('{"metadata": {"dbt_schema_version": "dbt/catalog/v1.json"}}', "catalog, not its manifest"),
        ('{"metadata": {"dbt_schema_version": "dbt/manifest/v12.json"}, "nodes": {"model.a.b": 1}}', "model.a.b"),
    ],
)
def test_a_bad_folder_is_named_with_the_cause(tmp_path, text, cause):
    if text:
        (tmp_path / "manifest.json").write_text(text)

    done = dbt_ledger("diff", tmp_path, tmp_path, "--db", tmp_path / "none.duckdb")

    assert (done.returncode, "manifest.json" in done.stderr, cause in done.stderr) == (1, True, True)
