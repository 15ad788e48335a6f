"""An editable install hides packaging mistakes, so install as a user would and work outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", CHECKOUT, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("package", [wheel, lambda _: f"git+{CHECKOUT.as_uri()}"], ids=["wheel", "git"])
def test_an_installed_package_runs_the_main_job(package, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run("venv/bin/python", "-m", "pip", "install", "--quiet", package(tmp_path), cwd=tmp_path)

    def dbt_ledger(*arguments):
        return run("venv/bin/dbt-ledger", *arguments, cwd=tmp_path)

    dbt_ledger("load", CHECKOUT / "tests/cases/docs-generate-after-build")
    failing = json.loads(dbt_ledger("query", "failing_tests", "--format", "json"))
    assert [test["name"] for test in failing] == ["unique_orders_id"]

    # The compiled sqlglot would forbid this to every other package in the environment.
    run("venv/bin/python", "-c", "import sqlglot.parser as p; type('Mine', (p.Parser,), {})()", cwd=tmp_path)

    assert "Which models are slowest?" in dbt_ledger("demo")
    dbt_ledger("report", "--db", "demo.duckdb", "--out", "report.html")
    assert "bike_share" in (tmp_path / "report.html").read_text()
