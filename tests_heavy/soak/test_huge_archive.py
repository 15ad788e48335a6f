import gzip
import resource
import tarfile

from support.command import dbt_ledger_process
from support.history import invocation, rows, write_folder


def test_an_archive_that_unpacks_beyond_memory_holds_up_no_folder_beside_it(tmp_path):
    db = tmp_path / "ledger.duckdb"
    write_folder(tmp_path / "tree/good", invocation("2026-03-01", results={"model.shop.a": "success"}))
    size, block = 7 * 2**28, gzip.compress(b" " * 2**24)
    with (tmp_path / "tree/bomb.tar.gz").open("wb") as bomb:
        for name in ("manifest", "run_results"):
            (member := tarfile.TarInfo(f"target/{name}.json")).size = size
            bomb.write(gzip.compress(member.tobuf()) + block * (size // 2**24))
        bomb.write(gzip.compress(bytes(1024)))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**29, 3 * 2**29))

    loaded = dbt_ledger_process("load", tmp_path / "tree", "--db", db, preexec_fn=cap)

    assert (loaded.returncode, "Traceback" in loaded.stderr) == (1, False)
    assert "manifest.json: it is too large for the memory" in loaded.stderr
    assert rows(db, "select invocation_id from runs") == [("2026-03-01",)]
