"""Mend the one kind of damage that DuckDB leaves when it is killed.

A checkpoint adds to the file's blocks of metadata in place. If it is killed within such a write, the block has the
checksum of contents that were never finished, and DuckDB refuses it. Nothing is lost: what the last checkpoint put in
the block is unchanged, and the `.wal` file has the rest. So the block only needs the checksum of what it now holds.
"""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb

from dbt_ledger.common.sql_text import quoted_name, quoted_text
from dbt_ledger.store.claims import has_name
from dbt_ledger.store.ledger import connect
from dbt_ledger.store.swapping import wal_of

_MISMATCH = re.compile(r"computed checksum (\d+) does not match stored checksum (\d+) in block at location (\d+)")
_BYTES_BEFORE_BLOCKS = 3 * 4096
_CHECKSUM_BYTES = 8
_CHECKSUM_START, _CHECKSUM_FACTOR = 5381, 0xBF58476D1CE4E5B9


def mend_torn_block(path: Path) -> None:
    """Call it before attaching a file. It changes nothing unless a writer was killed within a block of metadata."""
    if not wal_of(path).exists():
        return
    status = path.stat()
    try:
        with _metadata_read(path) as blocks:
            # The `.wal` may have been a live writer's, and a swap may since have put another file in this one's place.
            if wal_of(path).exists() and has_name(status, path):
                _mend_unread_block(path, blocks)
        return
    except duckdb.Error as error:
        mismatch = _MISMATCH.search(str(error))
    if not mismatch:
        return
    computed, stored, location = map(int, mismatch.groups())
    if _swap_checksum(path, location, stored, computed) and not _is_sound_metadata(path, location):
        _swap_checksum(path, location, computed, stored)


@contextmanager
def _metadata_read(path: Path) -> Iterator[dict[int, int]]:
    """Read all the metadata of a file. Yield the size of its blocks by where they begin, and keep writers out."""
    with closing(connect()) as connection:
        connection.execute(f"attach {quoted_text(str(path))} as file (type duckdb, read_only); use file")
        tables = connection.execute("select schema_name, table_name from duckdb_tables()").fetchall()
        for schema, table in tables:
            name = f"{quoted_name(schema)}.{quoted_name(table)}"
            connection.execute("select count(*) from pragma_storage_info(?)", [name]).fetchall()
        blocks = connection.execute("""
            select block_id * block_size, block_size
            from pragma_metadata_info(), pragma_database_size()
            where database_name = 'file'
        """)
        yield {_BYTES_BEFORE_BLOCKS + offset: size for offset, size in blocks.fetchall()}


def _mend_unread_block(path: Path, blocks: dict[int, int]) -> None:
    """A block that holds nothing of use is read only by the next checkpoint, which would then fail."""
    with suppress(OSError), path.open("r+b") as file:
        wrong = {}
        for location, size in blocks.items():
            file.seek(location)
            stored, checksum = file.read(_CHECKSUM_BYTES), _checksum(file.read(size - _CHECKSUM_BYTES))
            # A block past the end of the file has yet to be written.
            if stored and stored != checksum:
                wrong[location] = checksum
        # The others show that we work a checksum out as this DuckDB does.
        if len(wrong) == 1 and len(blocks) > 1:
            location, checksum = wrong.popitem()
            file.seek(location)
            file.write(checksum)


def _checksum(data: bytes) -> bytes:
    total = _CHECKSUM_START
    for word in memoryview(data).cast("Q"):
        total ^= word * _CHECKSUM_FACTOR
    return (total % 2**64).to_bytes(_CHECKSUM_BYTES, "little")


def _is_sound_metadata(path: Path, location: int) -> bool:
    try:
        with _metadata_read(path) as blocks:
            return location in blocks
    except duckdb.Error:
        return False


def _swap_checksum(path: Path, location: int, old: int, new: int) -> bool:
    """Return False if the file is read-only, or another process has changed the block meanwhile."""
    try:
        with path.open("r+b") as file:
            file.seek(location)
            if int.from_bytes(file.read(_CHECKSUM_BYTES), "little") != old:
                return False
            file.seek(location)
            file.write(new.to_bytes(_CHECKSUM_BYTES, "little"))
    except OSError:
        return False
    return True
