"""Go through the commands of a place in order, and give each its job run and its ending."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from dbt_ledger.history.identify.invocation import Invocation
from dbt_ledger.history.jobs.command import Command, CommandRow, NodeResults
from dbt_ledger.history.jobs.job_runs import JobRuns
from dbt_ledger.history.jobs.request_names import RequestNames
from dbt_ledger.selection.request import Request

_NO_NODES = frozenset[int]()
_SOURCE_METHODS = frozenset({"source_status"})


class CommandFiles(Protocol):
    """What the files of commands say."""

    def results_of(self, invocation: Invocation) -> NodeResults: ...

    def has_stale_source(self, invocation: Invocation) -> bool: ...

    def selected(self, request: Request, manifest_id: int) -> frozenset[int] | None:
        """Return the nodes that a request picks from a manifest, or None if that cannot be known."""

    def without_code(self, node_ids: Collection[int], manifest_id: int) -> set[int]:
        """Return those of the nodes whose file is empty, which dbt passes over."""

    def runnable(self, request: Request, manifest_id: int) -> frozenset[int]:
        """Return the nodes that a request's command could run."""

    def state_methods(self, request: Request, manifest_id: int | None) -> frozenset[str]:
        """Return the methods by which a selection, or the saved selector that stands for it, compares with a state."""


class Ending(NamedTuple):
    # complete, died, cut_short or failed.
    kind: str = "complete"
    # The nodes that must run again, as far as they are known, and whether it did not run them at all.
    owed: frozenset[int] = _NO_NODES
    has_left_nodes: bool = False
    cause_node_id: int | None = None


class CommandSequence:
    """The commands of one place so far. Call `remember` for those that are stored, and then `add` for new ones."""

    def __init__(self, files: CommandFiles) -> None:
        self._files = files
        self._job_runs = JobRuns(files.results_of)
        self._names = RequestNames()
        self._executed_manifest_id: int | None = None
        # The last whole run of each request, as dbt saw it and as it was typed, and the last whole execution of any.
        self._last_whole: dict[str, Invocation] = {}
        self._last_whole_execution: Invocation | None = None

    def remember(self, command: Command) -> None:
        invocation = command.invocation
        self._job_runs.remember(command)
        self._names.remember(command)
        if invocation.is_execution and invocation.file("manifest"):
            self._executed_manifest_id = invocation.file_id("manifest")
        if command.is_whole:
            self._last_whole[command.request] = invocation
            self._last_whole[invocation.typed_name or command.request] = invocation
            if invocation.is_execution:
                self._last_whole_execution = invocation

    def add(self, invocation: Invocation) -> CommandRow:
        retried = self._job_runs.retried_by(invocation)
        if retried:
            command = Command(invocation, retried.request, retried.command_to_rerun)
        else:
            command = Command(invocation, self._names.name_of(invocation), invocation.command_to_rerun)
        ending = self._ending(command, retried)
        command.ending = ending.kind
        self._job_runs.assign(command, retried)
        row = self._row(command, ending)
        self.remember(command)
        return row

    def _ending(self, command: Command, retried: Command | None) -> Ending:
        invocation = command.invocation
        results = self._files.results_of(invocation)
        exit_code = invocation.fact("exit_code")
        # The server of the docs can only end by being stopped.
        if invocation.command == "serve":
            return Ending()
        if invocation.is_unended:
            return Ending("cut_short", self._intended(command, retried) - results.tried, has_left_nodes=True)
        if invocation.is_execution and not invocation.results:
            return Ending("died", self._intended(command, retried), has_left_nodes=True) if exit_code else Ending()

        if results.aborted or self._may_hide_an_error(invocation, retried):
            return Ending("died", (self._intended(command, retried) | results.aborted) - results.tried, True)

        missing = _NO_NODES if exit_code == 0 or retried else self._missing(invocation)
        if results.failed_hook:
            return Ending("failed", missing or results.tried, bool(missing), results.failed_hook)
        if missing:
            return Ending("cut_short", missing, has_left_nodes=True)
        if not exit_code:
            return Ending()
        # dbt exits with 1 for a failed node or a stale source. Any other code means that dbt itself stopped.
        if exit_code == 1 and (results.failed or self._files.has_stale_source(invocation)):
            return Ending()

        unrun = self._intended(command, retried) - results.tried if invocation.is_execution else _NO_NODES
        if unrun:
            return Ending("died", unrun, has_left_nodes=True)
        return Ending() if results.failed else Ending("died", results.tried)

    def _may_hide_an_error(self, invocation: Invocation, retried: Command | None) -> bool:
        """Tell whether dbt 2 ran nothing, as it reports a parse error, and no exit code says that all was well."""
        request = invocation.results.request if invocation.results else None
        if retried or not (invocation.is_execution and request and request.is_of_dbt_2):
            return False
        return invocation.fact("exit_code") is None and not self._files.results_of(invocation).tried

    def _missing(self, invocation: Invocation) -> frozenset[int]:
        """Return the nodes that its own manifest and recorded selection pick, and its results lack."""
        request = invocation.results.request if invocation.results else None
        manifest_id = invocation.file_id("manifest")
        # The packages do not record the results of every kind of node.
        if invocation.is_retry or invocation.is_imported or not (invocation.is_execution and request and manifest_id):
            return _NO_NODES
        selected = self._files.selected(request, manifest_id) or _NO_NODES
        missing = selected - self._files.results_of(invocation).tried
        return missing - self._files.without_code(missing, manifest_id) if missing else _NO_NODES

    def _intended(self, command: Command, retried: Command | None) -> frozenset[int]:
        """Estimate what a command that died would have run: by its selection, else by what it ran last time."""
        if retried:
            results = self._files.results_of(retried.invocation)
            return results.unfinished or self._intended(retried, None) - results.tried
        invocation = command.invocation
        request = invocation.request
        # The manifest that it borrows may be that of a branch, which was only compiled.
        manifest_id = invocation.file_id("manifest") or self._executed_manifest_id or invocation.graph_file_id
        if request and manifest_id:
            selected = self._files.selected(request, manifest_id)
            if selected:
                return selected - self._files.without_code(selected, manifest_id)

        # Of a run that was called from Python and killed, not even the command is known.
        is_nameless = invocation.is_unended and not (request and request.states_selection)
        previous = self._last_whole_execution if is_nameless else self._last_whole.get(command.request)
        if previous is None or invocation.depends_on_state:
            return _NO_NODES
        return self._files.results_of(previous).tried

    def _dropped(self, command: Command) -> list[int] | None:
        """Return the nodes that the command's last whole run had, and that its selection no longer picks."""
        invocation, previous = command.invocation, self._last_whole.get(command.request)
        request, manifest_id = invocation.request, invocation.graph_file_id
        if not (command.is_whole and invocation.is_execution and request and request.states_selection and manifest_id):
            return None
        if previous is None or previous.given_job != invocation.given_job:
            return None
        missing = self._files.results_of(previous).tried - self._files.results_of(invocation).tried
        return sorted(missing and missing & self._files.runnable(request, manifest_id)) or None

    def _row(self, command: Command, ending: Ending) -> CommandRow:
        invocation = command.invocation
        request, results = invocation.request, invocation.results
        checks = invocation.file("sources", "freshness")
        results_state_selection = results and results.request and results.request.states_selection
        # A retry, and a run whose nodes depend on edits or results, say nothing of when nodes are due.
        is_retry = invocation.is_retry or command.role == "retry"
        manifest_id = invocation.file_id("manifest") if invocation.is_execution else None
        state_methods = self._files.state_methods(request, manifest_id) if request else frozenset()
        return CommandRow(
            invocation_id=invocation.invocation_id,
            place_id=invocation.place_id,
            sequence=invocation.sequence,
            began_at=invocation.started_at,
            ended_at=invocation.finished_at,
            request=command.request,
            own_request=invocation.request_name,
            command=invocation.command,
            exit_code=invocation.fact("exit_code"),
            typed_request=invocation.typed_name,
            command_to_rerun=command.command_to_rerun,
            selection=request.selection if request else None,
            states_selection=request is not None and request.states_selection,
            given_job=invocation.given_job,
            run_id=invocation.run_id,
            task=invocation.fact("task"),
            job_run_id=command.job_run_id,
            job_run_sequence=command.job_run_sequence,
            job=command.job,
            role=command.role,
            teaches_rhythm=not is_retry and state_methods <= _SOURCE_METHODS,
            follows_sources=state_methods == _SOURCE_METHODS,
            dropped_node_ids=None if state_methods else self._dropped(command),
            ending=ending.kind,
            is_whole=command.is_whole,
            cause_node_id=ending.cause_node_id,
            owed_node_ids=sorted(ending.owed) or None,
            has_left_nodes=ending.has_left_nodes,
            is_empty_retry=command.role == "retry" and not self._files.results_of(invocation).tried,
            is_unended=invocation.is_unended and not invocation.file("command"),
            executes=invocation.is_execution,
            has_manifest=invocation.file("manifest") is not None,
            run_file_id=invocation.results_file_id,
            check_file_id=checks.file_id if checks else None,
            run_size=results.entry_count if results and not results_state_selection else None,
            check_size=checks.entry_count if checks else None,
        )
