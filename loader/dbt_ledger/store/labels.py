"""Record the environment that the user named for some files."""

from dbt_ledger.common.sql_text import json_array, unnested
from dbt_ledger.store.ledger import Ledger


def label_folder(ledger: Ledger, file_ids: list[int], environment: str, is_one_command: bool) -> bool:
    """Label a folder's newest invocation, and those that build where it does. Return whether that is news."""
    in_folder, ids = f"file_id in (select {unnested('INTEGER')})", json_array(file_ids)
    newest = ledger.value(f"select arg_max(file_id, (generated_at, kind)) from _ledger.files where {in_folder}", [ids])
    offered = ledger.rows(
        f"select file_id, newest_file_id from _ledger.labels where {in_folder} and environment = ?", [ids, environment]
    )
    offers = {(file_id, file_id if is_one_command else newest) for file_id in file_ids}
    _add(ledger, new := sorted(offers - set(offered)), environment, is_correction=False)
    return bool(new)


def labelled_files(ledger: Ledger) -> set[tuple[int, str]]:
    return set(ledger.rows("select file_id, environment from _ledger.labels"))


def correct_label(ledger: Ledger, file_ids: list[int], environment: str) -> None:
    _add(ledger, [(file_id, file_id) for file_id in file_ids], environment, is_correction=True)


def _add(ledger: Ledger, offers: list[tuple[int, int]], environment: str, *, is_correction: bool) -> None:
    if offers:
        label = {"label_id": ledger.next_id("labels"), "environment": environment, "is_correction": is_correction}
        ledger.insert("labels", [label | {"file_id": file_id, "newest_file_id": newest} for file_id, newest in offers])
