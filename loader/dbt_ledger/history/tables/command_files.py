"""Read what the files of some commands say, as `jobs/endings.py` asks for it."""

from collections.abc import Collection, Iterable, Sequence

from dbt_ledger.common.sql_text import among
from dbt_ledger.history.identify.invocation import Invocation, StoredFile
from dbt_ledger.history.jobs.command import NodeResults
from dbt_ledger.history.tables.expected_nodes import ExpectedNodes
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger

_MOST_FILES_AHEAD, _MOST_RESULTS_AHEAD, _MOST_FILES_KEPT = 512, 100_000, 2048


class StoredCommandFiles(ExpectedNodes):
    def __init__(self, ledger: Ledger, in_reading_order: Sequence[Invocation], new: Iterable[Invocation]) -> None:
        """Results are read ahead in the order given. Only the manifests of `new` invocations are compared at once."""
        super().__init__(ledger, new)
        self._files = list(filter(None, map(_file_with_results, in_reading_order)))
        self._positions = {file.file_id: position for position, file in enumerate(self._files)}
        self._results: dict[int, NodeResults] = {}

    def results_of(self, invocation: Invocation) -> NodeResults:
        file = _file_with_results(invocation)
        if file is None:
            return NodeResults()
        if file.file_id not in self._results:
            for oldest in list(self._results)[:-_MOST_FILES_KEPT]:
                del self._results[oldest]
            self._read(self._with_those_ahead(file) - self._results.keys())
        return self._results[file.file_id]

    def has_stale_source(self, invocation: Invocation) -> bool:
        file_id = invocation.file_id("sources", "freshness")
        sql = "select 1 from _ledger.freshness_results where file_id = ? and status not in ('pass', 'warn') limit 1"
        return bool(file_id and self._ledger.value(sql, [file_id]))

    def _with_those_ahead(self, file: StoredFile) -> set[int]:
        file_ids, result_count = {file.file_id}, 0
        position = self._positions[file.file_id]
        for other in self._files[position : position + _MOST_FILES_AHEAD]:
            result_count += other.entry_count
            if result_count > _MOST_RESULTS_AHEAD:
                break
            file_ids.add(other.file_id)
        return file_ids

    def _read(self, file_ids: Collection[int]) -> None:
        self._results.update(dict.fromkeys(file_ids, NodeResults()))
        wanted = f"file_id between {min(file_ids)} and {max(file_ids)} and {among('file_id', file_ids)}"
        for file_id, failed_hook, *node_lists in self._ledger.rows(sql_files.narrowed("reading/node_results", wanted)):
            tried, unfinished, failed, aborted = (frozenset(node_ids or ()) for node_ids in node_lists)
            self._results[file_id] = NodeResults(tried, unfinished, failed, failed_hook, aborted)


def _file_with_results(invocation: Invocation) -> StoredFile | None:
    """Return the file whose results say what happened. Those of a compile or a rehearsal do not."""
    return invocation.results if invocation.is_execution or invocation.command == "run-operation" else None
