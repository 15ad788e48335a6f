import shutil

import pytest

from support.command import dbt_ledger
from support.nodes import model


@pytest.fixture
def one_night(history):
    history.add("2026-03-01T02:00", nodes=[model("orders")], results={"model.shop.orders": "success"}, label="prod")
    history.add("2026-03-01T09:00", nodes=[model("orders")], results={"model.shop.orders": "error"}, label="dev")
    return history.db


def test_it_writes_one_file_for_prod_and_replaces_it_keeping_its_permissions(one_night, tmp_path):
    out = tmp_path / "site" / "morning.html"
    first = dbt_ledger("report", "--db", one_night, "--out", out)
    assert "for prod (shop)" in first.stdout
    assert "--env also takes dev" in first.stderr

    out.chmod(0o600)
    dbt_ledger("report", "--db", one_night, "--out", out, "--env", "dev")
    assert "<title>shop · dev ·" in out.read_text(encoding="utf-8")
    assert out.stat().st_mode & 0o777 == 0o600
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("name", ["ledger.duckdb", "link.html", "named.html"])
def test_it_never_replaces_a_ledger(db, tmp_path, name):
    (tmp_path / "link.html").symlink_to(db)
    before = shutil.copy(db, tmp_path / "named.html").read_bytes()
    done = dbt_ledger("report", "--db", tmp_path / "named.html", "--out", tmp_path / name)

    assert done.returncode == 2
    assert name in done.stderr
    assert (tmp_path / name).read_bytes() == before


def test_a_place_that_cannot_be_written_is_named_and_left_clean(one_night, tmp_path):
    out = tmp_path / "site" / "report.html"
    out.mkdir(parents=True)
    done = dbt_ledger("report", "--db", one_night, "--out", out)

    assert done.returncode == 1
    assert f"error: {out} cannot be written" in done.stderr
    assert list(out.parent.iterdir()) == [out]


def test_an_empty_ledger_leaves_the_last_report_alone(db, tmp_path):
    out = tmp_path / "report.html"
    out.write_text("yesterday")
    done = dbt_ledger("report", "--db", db, "--out", out)

    assert done.returncode == 1
    assert "holds no invocation yet" in done.stderr
    assert out.read_text() == "yesterday"
