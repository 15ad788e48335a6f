"""A checkpoint that is killed in the middle of a write loses nothing."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

from dbt_ledger.common.errors import DamagedLedgerError
from dbt_ledger.store import torn_blocks
from support.history import rows
from support.nodes import model

BLOCK, FIRST_BLOCK, PAGE = 262_144, 12_288, 4096
BLOCKS = "select block_id from pragma_metadata_info()"


@pytest.fixture
def stopped(history, tmp_path):
    """A ledger whose checkpoint wrote all but its header, the bytes from before, and its blocks of metadata then."""
    history.add("2026-03-01", nodes=[model("a")], results=[(model("a"), "error")])
    before, copy = history.db.read_bytes(), tmp_path / "stopped.duckdb"
    with duckdb.connect(history.db) as connection:
        starts = [FIRST_BLOCK + BLOCK * number for (number,) in connection.execute(BLOCKS).fetchall()]
        connection.execute(
            "create table mine as select 'kept' as note; set debug_checkpoint_abort = 'after_free_list_write'"
        )
        with pytest.raises(duckdb.Error, match="free list"):
            connection.execute("checkpoint")
        for suffix in ("", ".wal"):
            shutil.copy(f"{history.db}{suffix}", f"{copy}{suffix}")
    return copy, before, starts


def test_a_half_written_block_of_metadata_is_mended(stopped):
    db, before, starts = stopped
    after = db.read_bytes()
    # A block that changed only in its first page is whole once that is written.
    rests = [slice(start + PAGE, start + BLOCK) for start in starts]
    rewritten = [start for start, rest in zip(starts, rests, strict=True) if before[rest] != after[rest]]
    assert rewritten

    log = Path(f"{db}.wal").read_bytes()
    for start in rewritten:
        Path(f"{db}.wal").write_bytes(log)
        db.write_bytes(after[: start + PAGE] + before[start + PAGE : start + BLOCK] + after[start + BLOCK :])
        assert rows(db, "select name, status, (from mine) from runs") == [("a", "error", "kept")]
        assert db.read_bytes()[start : start + 8] != after[start : start + 8]
        with duckdb.connect(db) as connection:
            connection.execute("checkpoint")


def test_damage_with_no_killed_writer_is_left_as_it_is(stopped):
    db, before, starts = stopped
    damaged = bytearray(before)
    for start in starts:
        damaged[start + BLOCK - 1] ^= 1
    db.write_bytes(damaged)
    Path(f"{db}.wal").unlink()

    with pytest.raises(DamagedLedgerError):
        rows(db, "from runs")
    assert db.read_bytes() == damaged


def test_damage_to_more_than_one_block_is_left_as_it_is(stopped):
    db, _, starts = stopped
    damaged = bytearray(db.read_bytes())
    for start in starts:
        damaged[start + BLOCK - 1] ^= 1
    db.write_bytes(damaged)

    with pytest.raises(DamagedLedgerError):
        rows(db, "from runs")
    assert db.read_bytes() == damaged


def test_a_file_that_is_swapped_in_while_the_old_one_is_read_is_left_as_it_is(stopped, monkeypatch):
    db, before, starts = stopped
    # To the reader of the old file, one block of this one seems torn.
    other = bytearray(before)
    other[starts[0]] ^= 1
    metadata_read = torn_blocks._metadata_read

    @contextmanager
    def swapped_meanwhile(path):
        with metadata_read(path) as blocks:
            db.with_name("copy").write_bytes(other)
            db.with_name("copy").replace(db)
            yield {start: blocks[start] for start in starts if start in blocks}

    monkeypatch.setattr(torn_blocks, "_metadata_read", swapped_meanwhile)
    torn_blocks.mend_torn_block(db)

    assert db.read_bytes() == other
