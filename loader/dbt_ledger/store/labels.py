"""Record what the user declared: the environment and job of some files, and which places are one."""

from dbt_ledger.common.sql_text import json_array, unnested
from dbt_ledger.store.ledger import Ledger


def label_folder(ledger: Ledger, file_ids: list[int], environment: str, is_one_command: bool) -> bool:
    """Label a folder's newest invocation, and those that build where it does. Return whether a row was added."""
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


def label_job(ledger: Ledger, file_ids: list[int], job: str | None, run_id: str | None, is_one_command: bool) -> bool:
    """Name the job and run of a folder's newest invocation, unless it has them. Return whether a row was added."""
    rows = ledger.rows(
        f"""
        select file_id from _ledger.files
        where file_id in (select {unnested("INTEGER")}) and not is_forgotten
        qualify (? or dbt_invocation_id is not distinct from arg_max_null(dbt_invocation_id, generated_at) over ())
            and file_id not in (select file_id from _ledger.job_labels)
        """,
        [json_array(file_ids), is_one_command],
    )
    ledger.insert_tuples("job_labels", ("file_id", "job", "run_id"), [(file_id, job, run_id) for (file_id,) in rows])
    return bool(rows)


def declare_one_place(ledger: Ledger, project: str, environment: str, *, is_one: bool) -> None:
    where = "where project = ? and environment = ?"
    ledger.execute(f"delete from _ledger.one_place_environments {where}", [project, environment])
    ledger.insert("one_place_environments", [{"project": project, "environment": environment}] if is_one else [])
