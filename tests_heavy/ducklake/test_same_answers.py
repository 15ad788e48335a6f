"""A file and DuckLake give the same answers, from SQL and from every command."""

import shutil

import duckdb
import pytest

from dbt_ledger import load
from dbt_ledger.history.incremental.focus import focused
from dbt_ledger.history.lookup import judged_places
from dbt_ledger.history.opening import open_for_reading, open_for_writing
from dbt_ledger.ingest.demo import HISTORY
from dbt_ledger.ingest.files import Folder
from dbt_ledger.ingest.sources.paths import local_file
from dbt_ledger.ingest.sources.pending.folder import set_aside
from support.answers import all_answers
from support.command import dbt_ledger
from support.history import History, invocation, rows, write_folder
from support.lake import in_catalog
from support.nodes import model
from support.postgres import PASSWORD

COMMANDS = [
    ("query", "help"),
    ("query", "from upstream('fct_rides')"),
    ("query", "from downstream('stg_rides', max_depth := 2)"),
    ("query", "from column_downstream('stg_rides', 'ride_minutes')"),
    ("query", "from column_upstream('fct_rides.fare_eur')"),
    ("query", "select * from _ledger.column_comments order by all"),
    ("status",),
    ("show", "revenue_dashboard"),
    ("ls", "--select", "fct_rides+"),
    ("diff", "prod", "dev"),
    ("diff", "prod", "nowhere"),
    ("lineage", "fct_rides.ride_id"),
]


@pytest.fixture(scope="module")
def demo_db(tmp_path_factory):
    load(HISTORY, db=(path := tmp_path_factory.mktemp("demo") / "demo.duckdb"))
    return path


def exported(path):
    with duckdb.connect(path, read_only=True) as connection:
        comments = connection.sql("select table_name, column_name, comment from duckdb_columns() order by all")
        return comments.fetchall(), connection.sql("from slowest_models order by all").fetchall()


def test_the_demo_gives_the_same_rows_in_every_view(demo_db, lake, postgres_url):
    load(HISTORY, db=lake)

    assert all_answers(lake) == all_answers(demo_db)
    # Its 102 artifacts wrote a Parquet file each, and loads merge those as they go.
    assert rows(lake, "select file_count from ducklake_table_info('ledger') where table_name = 'files'")[0][0] < 60

    snapshots = in_catalog(postgres_url, "select count(*) from ducklake_snapshot")
    assert not load(HISTORY, db=lake).added
    assert in_catalog(postgres_url, "select count(*) from ducklake_snapshot") == snapshots


def test_a_moved_ledger_answers_every_command_as_the_file_does(demo_db, lake, tmp_path):
    moved = dbt_ledger("move", lake, "--db", demo_db)

    assert (moved.returncode, moved.stderr) == (0, "")
    assert all_answers(lake) == all_answers(demo_db)
    for command in COMMANDS:
        from_file, from_lake = (dbt_ledger(*command, "--db", db) for db in (demo_db, lake))
        assert from_file.returncode == ("nowhere" in command), from_file.stderr
        assert (from_lake.returncode, from_lake.stdout) == (from_file.returncode, from_file.stdout), from_lake.stderr
        assert PASSWORD not in moved.stdout + from_lake.stderr
    for name, db in (("file", demo_db), ("lake", lake)):
        for command in (
            ("export", f"{name}.duckdb"),
            ("export", f"{name}-folder"),
            ("state", "--out", f"{name}-state"),
            ("report", "--out", f"{name}.html"),
        ):
            done = dbt_ledger(*command, "--db", db)
            assert done.returncode == 0, done.stderr
            assert PASSWORD not in done.stdout + done.stderr
    assert exported("lake.duckdb") == exported("file.duckdb")
    assert (tmp_path / "lake-state/manifest.json").read_text() == (tmp_path / "file-state/manifest.json").read_text()


def test_one_project_and_one_run_are_judged_alone_as_in_a_file(demo_db, lake, tmp_path, monkeypatch):
    monkeypatch.setattr("dbt_ledger.history.incremental.focus._WORTHWHILE_FROM", 0)
    history = History(tmp_path, shutil.copy(demo_db, tmp_path / "two.duckdb"))
    history.add("2026-12-30", nodes=[model("a")], results=[(model("a"), "error")], label="prod", invocation_id="pull")
    assert dbt_ledger("move", lake, "--db", history.db).returncode == 0

    for words in (("--project", "shop"), ("--run", "pull")):
        from_file, from_lake = (dbt_ledger("status", *words, "--db", db) for db in (history.db, lake))
        assert "FAILED    model a" in from_file.stdout
        assert from_lake.stdout == from_file.stdout, from_lake.stderr
    with open_for_writing(lake) as ledger, focused(ledger, judged_places(ledger, None, "shop")):  # As the report does.
        assert ledger.rows("select distinct project from problems") == [("shop",)]


def test_a_move_takes_labels_forgotten_files_pending_batches_and_the_users_own_objects(lake, tmp_path):
    db = tmp_path / "ledger.duckdb"
    nights = [
        write_folder(tmp_path / f"n{day}", invocation(f"2026-03-0{day}", nodes=[model("a")])) for day in (1, 2, 3)
    ]
    load(*nights[:2], db=db, env="live")
    dbt_ledger("forget", "2026-03-01", "--yes", "--db", db)
    set_aside(db, Folder(str(nights[2]), [local_file(nights[2] / "manifest.json")]))
    with open_for_writing(db) as ledger:
        ledger.execute("""
            create schema mine;
            create table mine.teams as select 'live' as environment, 'data' as team;
            create macro mine.shout(word) as upper(word);
            create view mine.owned as
                select invocation_id, mine.shout(team) as team
                from main.invocations inner join mine.teams using (environment);
        """)

    assert dbt_ledger("move", lake, "--db", db).returncode == 0
    report = load(*nights, db=lake)

    assert (len(report.added), len(report.already_loaded), len(report.forgotten)) == (0, 2, 1)
    assert rows(lake, "from mine.owned order by all") == [("2026-03-02", "DATA"), ("2026-03-03", "DATA")]
    again = dbt_ledger("move", lake, "--db", db)
    assert again.returncode == 1
    assert "already holds tables, and was left untouched" in again.stderr


def test_a_move_that_ducklake_refuses_leaves_no_half_of_a_ledger(demo_db, lake, tmp_path):
    db = shutil.copy(demo_db, tmp_path / "ledger.duckdb")
    for creation, name, removal in (
        ("create table keyed (id integer primary key)", "PRIMARY KEY", "drop table keyed"),
        ("create macro padded(a, b := null::integer) as a + b", "padded", "drop macro padded"),
    ):
        with open_for_writing(db) as ledger:
            ledger.execute(creation)

        refused = dbt_ledger("move", lake, "--db", db)

        assert refused.returncode == 1
        assert name in refused.stderr
        assert "There is no ledger" in dbt_ledger("query", "--db", lake).stderr
        with open_for_writing(db) as ledger:
            ledger.execute(removal)


def test_text_that_ducklake_would_take_for_its_own_placeholders_is_stored(history):
    code = "read(f'{DATA_PATH}/{METADATA_CATALOG}/{SNAPSHOT_ID}.csv') \0 \\"
    orders = model("orders", sql=code, tags=["{DATA_PATH}"], meta={"path": "{DATA_PATH}"})
    history.add("2026-03-01", nodes=[orders], results=[(orders, {"status": "error", "message": "no {DATA_PATH}"})])

    with open_for_reading(history.db) as ledger:
        [(stored, path)] = ledger.rows("select raw_code, meta ->> 'path' from nodes")

    assert stored.replace("\N{WORD JOINER}", "") == code
    assert path == "{DATA_PATH}"


def test_a_run_by_hand_of_an_earlier_commit_ends_no_failure(history):
    orders, forecast = model("orders"), model("forecast", sql="select 'forecast'")
    old = {"nodes": [orders], "results": [(orders, "success")], "env": {"GIT_SHA": "a" * 10}}
    new = {"nodes": [orders, forecast], "results": [(forecast, "error")], "env": {"GIT_SHA": "b" * 10}}
    for start, run in [("2026-03-01 02:00", old), ("2026-03-02 02:00", new), ("2026-03-02 10:00", old)]:
        history.add(start, **run)

    assert history.rows("select name, resolved_at from incidents where kind = 'failed'") == [("forecast", None)]
