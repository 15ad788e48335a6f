"""Export to an object store: write on this machine, close the ledger, then upload."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from dbt_ledger.common.buckets import replacing_object
from dbt_ledger.common.errors import LedgerError
from dbt_ledger.publish.export import duckdb_file
from dbt_ledger.publish.export.bucket_versions import publish_folder, read_index
from dbt_ledger.publish.export.files import INDEX, FileFormat, write_files
from dbt_ledger.publish.export.snapshot import Exported, OpenSnapshot


def write_database(open_snapshot: OpenSnapshot, url: str) -> Exported:
    # With the earlier object in place, one that no export wrote is refused as a local file would be.
    with replacing_object(url, with_earlier=True) as path:
        return duckdb_file.write(open_snapshot, path)._replace(destination=url)


def write_folder(open_snapshot: OpenSnapshot, url: str, file_format: FileFormat | None) -> Exported:
    earlier = read_index(url, INDEX)
    is_csv = earlier.get("format") == FileFormat.CSV if earlier else url.rstrip("/").lower().endswith(".csv")
    file_format = file_format or (FileFormat.CSV if is_csv else FileFormat.PARQUET)
    with TemporaryDirectory() as scratch:
        with open_snapshot() as snapshot:
            try:
                row_counts = write_files(snapshot, Path(scratch), file_format)
            except duckdb.IOException as error:
                raise LedgerError(f"{scratch} cannot be written: {str(error).splitlines()[0]}") from error
        version = publish_folder(Path(scratch), url, INDEX)
    return Exported(f"{version} ({file_format})", row_counts)
