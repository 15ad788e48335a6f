"""A reader never blocks a writer, who works on a copy that then takes the file's place. The soak has longer trials."""

import errno
import lzma
import os
import resource
import shutil
import struct
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import duckdb
import pytest

from dbt_ledger import LedgerBusyError, LedgerError, connect, load
from dbt_ledger.health.subject import open_subject
from dbt_ledger.health.summary import summarise
from dbt_ledger.history.opening import open_for_reading, open_for_writing
from dbt_ledger.ingest.sources.pending.folder import waiting
from dbt_ledger.store import swapping
from dbt_ledger.store.attaching import attach_alone
from dbt_ledger.store.ledger import Ledger
from dbt_ledger.store.schema import FORMAT_VERSION
from support.command import COMMAND, dbt_ledger, dbt_ledger_process
from support.history import invocation, rows, write_folder
from support.holder import ask, held
from support.nodes import model
from support.releases import unpacked
from support.swaps import race

pytestmark = pytest.mark.slow

ORDERS = model("orders")
NIGHTS = "select count(*) from _ledger.invocations"
KILLED_AT_RENAME = """
import dbt_ledger, os, pathlib, sys
db, target, has_renamed = sys.argv[1:]
def replace(source, destination):
    if has_renamed == "True":
        os.replace(source, destination)
    os.kill(os.getpid(), 9)
pathlib.Path.replace = replace
dbt_ledger.load(target, db=db)
"""
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")


def night(root, day=1, status="success"):
    artifacts = invocation(f"2026-03-0{day}", nodes=[ORDERS], results=[(ORDERS, status)])
    return write_folder(root / "nights" / str(day), artifacts)


def beside(db):
    """Return what lies beside the ledger under its name, but for the pending folder."""
    return [path.name for path in db.parent.glob(f"{db.name}.*") if path.suffix != ".pending"]


def write(db, table="mine"):
    with open_for_writing(db, 0) as ledger:
        ledger.execute(f"create table {table} as select 1")


def tables(db):
    return [name for (name,) in rows(db, "select table_name from duckdb_tables() where schema_name = 'main'")]


def stored_definitions(db):
    return str(rows(db, "select definition from _ledger.definitions"))


def kill_a_writer(db):
    with held(db) as writer:
        ask(writer, "create table logged as select 1")
        writer.kill()


def test_a_load_goes_past_a_reader_who_keeps_the_old_file_and_costs_only_one_copy(tmp_path, db):
    before = db.read_bytes()
    with held(db, read_only=True) as reader, db.open("rb") as old:
        assert dbt_ledger("load", night(tmp_path), "--db", db, "--wait", 0).returncode == 0
        swapped = db.stat()
        write(db)

        assert os.path.samestat(db.stat(), swapped)
        assert ask(reader, NIGHTS) == [(0,)]
        assert old.read() == before
    assert (rows(db, NIGHTS), waiting(db), beside(db)) == ([(1,)], [], [])


def test_writers_among_readers_that_come_and_go_lose_no_commit(db):
    assert race(db, writers=3, plain_writers=1, commits=3) > 0


def test_a_kill_just_before_or_after_the_rename_loses_nothing(tmp_path, db):
    for has_renamed in (False, True):
        with held(db, read_only=True):
            command = [sys.executable, "-c", KILLED_AT_RENAME, db, night(tmp_path), str(has_renamed)]
            assert subprocess.run(command, check=False).returncode == -9
        assert (rows(db, NIGHTS), swapping.swap_folder(db).exists()) == ([(has_renamed,)], True)

    write(db)
    assert beside(db) == []


def test_a_swap_keeps_out_every_other_writer_though_its_process_closes_the_file(db):
    with held(db, read_only=True) as reader, open_for_writing(db, 0):
        reader.communicate()
        db.read_bytes()

        with pytest.raises(AssertionError, match="could not open"), held(db):
            pass
        with pytest.raises(duckdb.Error, match="already attached"):
            duckdb.connect(db)
        with pytest.raises(LedgerBusyError, match="another command of dbt-ledger"):
            write(db)


def test_the_lock_that_move_takes_keeps_out_swaps(db):
    with ExitStack() as locks:
        attach_alone(Ledger(duckdb.connect(), "target"), db, "source", locks)

        with pytest.raises(LedgerBusyError):
            write(db)


def test_a_holder_that_can_write_is_never_swapped_away(db):
    with held(db) as writer:
        with pytest.raises(LedgerBusyError, match=rf"\(PID {writer.pid}\) has it open.$"):
            write(db)
        ask(writer, "create table theirs as select 1")

    with duckdb.connect(db), pytest.raises(LedgerBusyError):
        write(db)
    assert (tables(db), beside(db)) == (["theirs"], [])


@contextmanager
def with_log(db):
    kill_a_writer(db)
    yield


@contextmanager
def with_hard_link(db):
    db.with_name("other.duckdb").hardlink_to(db)
    yield


def with_full_disk(db):
    return mock.patch.object(shutil, "disk_usage", return_value=mock.Mock(free=db.stat().st_size - 1))


def with_own_mount(db):
    return mock.patch.object(os, "link", side_effect=OSError(errno.EXDEV, "Invalid cross-device link"))


def with_other_owner(db):
    os.chown(db, 1234, 1234)
    return mock.patch.object(os, "chown", side_effect=PermissionError)


@pytest.mark.parametrize(
    ("obstacle", "cause"),
    [
        (with_log, "has left a .wal file"),
        (with_hard_link, "has a hard link"),
        (with_full_disk, "no room for a copy"),
        (with_own_mount, "mounted on its own"),
        pytest.param(with_other_owner, "could not keep its owner", marks=needs_root),
    ],
)
def test_where_the_file_cannot_be_swapped_the_night_waits(tmp_path, db, obstacle, cause):
    with obstacle(db), held(db, read_only=True) as reader:
        refused = dbt_ledger("load", night(tmp_path), "--db", db, "--wait", 0)

    assert refused.returncode == 75
    assert f"(PID {reader.pid}) has it open. A copy cannot take its place" in refused.stderr
    assert cause in refused.stderr
    shutil.rmtree(tmp_path / "nights")
    assert dbt_ledger("load", "--db", db, "--no-lineage").returncode == 0
    assert (rows(db, NIGHTS), beside(db)) == ([(1,)], [])
    assert tables(db) == (["logged"] if obstacle is with_log else [])


def test_a_disk_that_fills_during_the_copy_leaves_the_night_waiting(tmp_path, db):
    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    with held(db, read_only=True):
        refused = dbt_ledger_process("load", night(tmp_path), "--db", db, "--wait", 0, preexec_fn=full_disk)

    assert (refused.returncode, "File too large" in refused.stderr) == (75, True)
    assert (len(waiting(db)), beside(db)) == (1, [])


def test_a_swap_that_fails_at_its_end_fails_the_load_and_keeps_every_night(tmp_path, db):
    with held(db), pytest.raises(LedgerBusyError):
        load(night(tmp_path, 1), db=db, wait=0)
    failure = OSError(errno.ENOSPC, "No space left on device")

    with held(db, read_only=True):
        with mock.patch.object(swapping, "_flush", side_effect=[failure, None, None]):
            failed = dbt_ledger("load", night(tmp_path, 2), "--db", db, "--no-lineage")
        assert (failed.returncode, "was left as it was: No space left" in failed.stderr) == (1, True)
        assert (rows(db, NIGHTS), beside(db)) == ([(0,)], [])

        shutil.rmtree(tmp_path / "nights")
        load(night(tmp_path, 3), db=db, lineage=False)
    assert (rows(db, NIGHTS), waiting(db)) == ([(3,)], [])


def test_a_file_that_is_restored_during_a_swap_is_not_overwritten(tmp_path, db):
    write(backup := shutil.copy(db, tmp_path / "backup.duckdb"), "restored")

    with held(db, read_only=True), pytest.raises(LedgerError, match="changed it meanwhile"), open_for_writing(db, 0):
        backup.replace(db)

    assert tables(db) == ["restored"]


def test_what_was_committed_before_a_failure_stays_and_the_rest_does_not(db):
    with held(db, read_only=True), pytest.raises(ZeroDivisionError), open_for_writing(db, 0) as ledger:
        ledger.execute("create table committed as select 1")
        ledger.write(lambda: (ledger.execute("create table unfinished as select 1"), 1 / 0))

    assert (tables(db), beside(db)) == (["committed"], [])


@needs_root
@pytest.mark.parametrize("erases", [False, True])
def test_the_new_file_keeps_its_owner_mode_access_list_and_symbolic_link(tmp_path, db, erases):
    # The owner may write; the user 4321 and the group may read.
    entries = [(0x01, 6, -1), (0x02, 4, 4321), (0x04, 4, -1), (0x10, 4, -1), (0x20, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(db, "system.posix_acl_access", access_list)
    except OSError:
        pytest.skip("this disk has no access lists")
    os.chown(db, 1234, 5678)
    os.utime(db, (0, 0))
    (link := tmp_path / "elsewhere" / "link.duckdb").parent.mkdir()
    link.symlink_to(db)

    with held(db, read_only=True), open_for_writing(link, 0) as ledger:
        ledger.execute(f"create table mine as select 1; update _ledger.ledger set has_text_to_erase = {erases}")

    status = db.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777, status.st_mtime > 0) == (1234, 5678, 0o640, True)
    assert os.getxattr(db, "system.posix_acl_access") == access_list
    assert (link.readlink(), list(link.parent.iterdir()), tables(db)) == (db, [link], ["mine"])


def test_redact_forget_and_prune_go_past_a_reader_and_leave_no_copy_with_the_text(tmp_path, db):
    for day in range(1, 5):
        orders = model("orders", description=f"secret-of-night-{day}")
        artifacts = invocation(
            f"2026-03-0{day}", nodes=[orders], results=[(orders, "success")], args={"select": ["state:modified"]}
        )
        write_folder(tmp_path / "nights" / str(day), artifacts)
    load(tmp_path / "nights", db=db, lineage=False)

    for day, command in ((3, ["redact"]), (4, ["forget", "2026-03-04"]), (1, ["prune", "--before", "2026-03-02"])):
        secret = f"secret-of-night-{day}"
        (leftover := swapping.swap_folder(db)).mkdir()
        shutil.copy(db, leftover)
        assert secret in stored_definitions(db)
        with held(db, read_only=True) as reader:
            before = ask(reader, NIGHTS)
            assert dbt_ledger(*command, "--yes", "--db", db, "--wait", 0, stdin=secret).returncode == 0
            assert ask(reader, NIGHTS) == before
        assert (secret in stored_definitions(db), secret.encode() in db.read_bytes(), beside(db)) == (False, False, [])

    assert rows(db, "select day(started_at) from invocations order by all") == [(2,), (3,)]


def test_a_writer_in_place_removes_the_copy_that_a_kill_left(db):
    (leftover := swapping.swap_folder(db)).mkdir()
    shutil.copy(db, leftover)

    write(db)

    assert beside(db) == []


def test_a_writer_leaves_alone_the_spill_folder_of_a_reader(db):
    with open_for_reading(db) as reader:
        folder = Path(reader.value("select current_setting('temp_directory')"))
        write(db, "swapped")
        write(db, "in_another_copy")

        assert folder.is_dir()


def test_our_readers_wait_out_a_swap_and_read_the_old_file_if_it_outlasts_their_wait(db):
    seen = []
    with held(db, read_only=True), open_for_writing(db, 0) as ledger:
        ledger.execute("create table mine as select 1")
        with open_for_reading(db, 0) as impatient:
            assert impatient.rows("from duckdb_tables() where table_name = 'mine'") == []
        (patient := threading.Thread(target=lambda: seen.extend(tables(db)))).start()
        time.sleep(0.5)
    patient.join()

    assert seen == ["mine"]


def test_a_failure_that_is_taken_in_while_a_reader_judges_is_not_missed(tmp_path, db, clock):
    clock("2026-03-02 03:00")
    load(night(tmp_path, 1), db=db, lineage=False)
    with held(db), pytest.raises(LedgerBusyError):
        load(failed := night(tmp_path, 2, "error"), db=db, wait=0)

    with open_subject(str(db), 0, None, None, None) as (ledger, places):
        load(failed, db=db, lineage=False)
        assert waiting(db) == []
        assert summarise(ledger, places).outcome == "failure"


def test_a_notebook_can_connect_load_and_connect_again(tmp_path, db):
    with connect(db) as first:
        load(night(tmp_path, 1), db=db, wait=0)
        with connect(db) as second:
            load(night(tmp_path, 2), db=db, wait=0)

            assert [connection.sql(NIGHTS).fetchall() for connection in (first, second)] == [[(0,)], [(1,)]]
            with pytest.raises(duckdb.Error, match="read-only"):
                second.execute("create table mine as select 1")
    with duckdb.connect(db) as writer:
        assert writer.sql(NIGHTS).fetchall() == [(2,)]


def test_a_connection_keeps_its_file_unchanged_when_its_process_closes_another(tmp_path, db):
    before = db.read_bytes()
    with db.open("rb") as old, connect(db) as kept:
        connect(db).close()

        assert dbt_ledger_process("load", night(tmp_path), "--db", db, "--wait", 0, "--no-lineage").returncode == 0
        assert (old.read() == before, kept.sql(NIGHTS).fetchall()) == (True, [(0,)])


def test_a_connection_after_a_killed_writer_applies_its_log_and_so_blocks_no_load(db):
    kill_a_writer(db)

    with connect(db):
        write(db)

    assert sorted(tables(db)) == ["logged", "mine"]


def test_the_last_release_waiting_for_a_reader_cannot_undo_the_upgrade_that_went_past_it(tmp_path):
    db = tmp_path / "old.duckdb"
    db.write_bytes(lzma.decompress((Path(__file__).parent / "formats/format-2.duckdb.xz").read_bytes()))
    environment = unpacked(2, tmp_path / "released")

    with held(db, read_only=True):
        command = [*COMMAND, "load", night(tmp_path, 1), "--db", db]
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as old:
            while not waiting(db) and old.poll() is None:
                time.sleep(0.05)
            time.sleep(1)  # It checks the format, and then waits.
            write(db)

    assert (old.returncode, rows(db, "select format_version from ledger._ledger.ledger")) == (1, [(FORMAT_VERSION,)])
    load(night(tmp_path, 2), db=db, lineage=False)
    assert rows(db, "select count(*) from invocations where invocation_id like '2026-03-0_'") == [(2,)]
