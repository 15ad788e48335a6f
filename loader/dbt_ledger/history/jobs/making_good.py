"""Decide whether a failed command has been made good, and by which later invocation.

`problems`, `job_runs` and `prune` all go by this one rule. A failed command is made good when any of these happens:

1. The same command runs again to its end.
2. All the nodes that it owed have run, or have left the project.
3. Its nodes are unknown, and a later run of the same named job has no failed command.
4. It was a parse by hand, and the project parses again.
5. It was a freshness check, and the same sources are checked again, with whatever vars.
6. It was a retry that died with no node to run, and any later execution runs to its end.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

from dbt_ledger.artifacts.reading.argv import PARSING_COMMANDS
from dbt_ledger.common.clock import later_by
from dbt_ledger.history.jobs.command import CommandRow
from dbt_ledger.history.thresholds import LAPSES_AFTER

# How long a command may be silent, if it has never run to its end before. A log may lag by the second span.
_FIRST_RUN_PATIENCE, _LOG_LAG = timedelta(hours=6), timedelta(minutes=5)


class Aftermath(Protocol):
    """What happened in a place after its failed commands, apart from further commands."""

    def last_result(self, node_id: int) -> int:
        """Return the sequence of a node's last result, or 0."""

    def has_left_the_project(self, node_id: int, after: int) -> bool:
        """Tell whether a later execution's manifest lacks a node. Another job's vars may only disable it."""

    def first_results(self, failure: CommandRow, until: int, *, in_its_run: bool) -> Mapping[int, int]:
        """Return by node the sequence of its first result after the failure, and up to `until`."""

    def first_manifest(self, after: int, *, executed: bool) -> int | None:
        """Return the sequence of the first later invocation, or execution, that has a manifest."""


class Progress(NamedTuple):
    """How a failed command stands: a row of `_ledger.failed_commands`."""

    sequence: int
    # The invocation that made it good. None while it is open.
    made_good_sequence: int | None = None
    # That rests on a node's being gone, and so would change if the node came back.
    rests_on_removal: bool = False
    # Its own job run did its work again, as by a retry. If it is made good too, that run has not failed in the end.
    is_redone_in_its_run: bool = False
    unrun_node_ids: list[int] | None = None
    # For a command whose log breaks off: how long it usually takes, and until when it may still be going.
    usual_seconds: float | None = None
    running_until: datetime | None = None
    lapsed_at: datetime | None = None


class LaterCommands:
    """The commands of a place from some sequence on, in whole job runs, looked up as the rule needs them."""

    def __init__(self, commands: Iterable[CommandRow]) -> None:
        self.all = sorted(commands, key=lambda command: command.sequence)
        self.complete_by_request: dict[str, list[CommandRow]] = defaultdict(list)
        self.by_job_run: dict[str | None, list[CommandRow]] = defaultdict(list)
        for command in self.all:
            if command.job_run_id:
                self.by_job_run[command.job_run_id].append(command)
            if command.ending == "complete":
                for name in {command.request, command.typed_request or command.request}:
                    self.complete_by_request[name].append(command)
        self.clean_runs_by_job: dict[str | None, list[list[CommandRow]]] = defaultdict(list)
        for members in self.by_job_run.values():
            by_job = defaultdict(list)
            for member in members:
                by_job[member.given_job].append(member)
            for job, own in by_job.items():
                if job and all(member.ending == "complete" for member in own):
                    self.clean_runs_by_job[job].append(own)


def first_progress(failure: CommandRow, usual_seconds: float | None) -> Progress:
    """Return how a failed command stands before anything has followed it."""
    if not failure.is_unended:
        return Progress(failure.sequence)
    if usual_seconds is None:
        given_up_at = later_by(failure.ended_at, _FIRST_RUN_PATIENCE)
    else:
        given_up_at = max(
            later_by(failure.began_at, 1.5 * usual_seconds), later_by(failure.ended_at, usual_seconds / 2)
        )
    return Progress(failure.sequence, usual_seconds=usual_seconds, running_until=later_by(given_up_at, _LOG_LAG))


def follow(failure: CommandRow, before: Progress, later: LaterCommands, since: int, aftermath: Aftermath) -> Progress:
    """Return how a failed command stands now. `later` has the commands from `since` on, and `before` knows the rest."""
    owed = failure.owed_node_ids or []
    unrun = [node_id for node_id in owed if aftermath.last_result(node_id) <= failure.sequence]
    removed = {node_id for node_id in unrun if aftermath.has_left_the_project(node_id, failure.sequence)}
    still_owed = [node_id for node_id in unrun if node_id not in removed]

    if before.made_good_sequence and before.made_good_sequence < since and not before.rests_on_removal:
        made_good: int | None = before.made_good_sequence
    else:
        made_good = _by_a_command(failure, later, aftermath)
        if owed and not unrun:
            made_good = _earliest(made_good, _when_all_had_run(failure, owed, made_good, aftermath))
    rests_on_removal = made_good is None and bool(removed) and not still_owed
    if rests_on_removal:
        made_good = _when_the_rest_had_run(failure, [node_id for node_id in owed if node_id not in removed], aftermath)

    is_redone_in_its_run = before.is_redone_in_its_run
    if failure.sequence >= since:
        is_redone_in_its_run = _is_redone_in_its_run(failure, later, aftermath)
    return Progress(
        sequence=failure.sequence,
        made_good_sequence=made_good,
        is_redone_in_its_run=is_redone_in_its_run,
        rests_on_removal=rests_on_removal,
        unrun_node_ids=still_owed if made_good is None and failure.has_left_nodes and still_owed else None,
        usual_seconds=before.usual_seconds,
        running_until=_running_until(failure, before, later.all),
    )


def _earliest(*sequences: int | None) -> int | None:
    return min((sequence for sequence in sequences if sequence is not None), default=None)


def _by_a_command(failure: CommandRow, later: LaterCommands, aftermath: Aftermath) -> int | None:
    """Return the first invocation that makes a failure good whatever its nodes did."""
    reruns = (command for command in later.complete_by_request[failure.request] if _is_rerun(failure, command))
    rerun = next(reruns, None)
    found = rerun.sequence if rerun else None
    if not failure.owed_node_ids:
        found = _earliest(found, _first_clean_run(failure, later.clean_runs_by_job[failure.given_job]))
    if failure.role == "retry" and failure.ending == "died" and not failure.owed_node_ids:
        executions = (one.sequence for one in later.all if one.executes and one.ending == "complete")
        found = _earliest(found, next((sequence for sequence in executions if sequence > failure.sequence), None))
    if failure.command == "freshness" and failure.command_to_rerun:
        checks = (one for one in later.all if one.command_to_rerun == failure.command_to_rerun and one.is_whole)
        found = _earliest(found, next((one.sequence for one in checks if _repeats(failure, one)), None))
    # Only the log tells of a parse by hand.
    if failure.typed_request is None and failure.command in PARSING_COMMANDS:
        found = _earliest(found, aftermath.first_manifest(failure.sequence, executed=False))
    return found


def _is_rerun(failure: CommandRow, later: CommandRow) -> bool:
    """Tell whether a complete command with the same request has done the work of the failed one."""
    if not _repeats(failure, later):
        return False
    if failure.states_selection or not failure.owed_node_ids:
        return True
    # The request does not say which nodes it runs, so those that are owed have a week to show up.
    is_same_job = later.given_job is not None and later.given_job == failure.given_job
    return is_same_job or later.ended_at - failure.ended_at > LAPSES_AFTER


def _repeats(failure: CommandRow, later: CommandRow) -> bool:
    """Tell whether a command with the same request is another try at the same work."""
    if later.sequence <= failure.sequence:
        return False
    # Another job may run the same command on other nodes. A run by hand has no job.
    if later.given_job and failure.given_job and later.given_job != failure.given_job:
        return False
    # So may another task of the same run, with other --vars or --args.
    is_same_run = later.run_id is not None and later.run_id == failure.run_id
    if is_same_run and later.task and failure.task and later.task != failure.task:
        return False
    return later.role != "retry" or _can_be_retried(failure, later)


def _can_be_retried(failure: CommandRow, retry: CommandRow) -> bool:
    """dbt's retry runs only what failed or was skipped, so it does not finish a command that stopped early."""
    if failure.role == "retry" and failure.ending != "failed":
        return True
    # A retry of no node runs no hook either.
    if retry.is_empty_retry:
        return False
    return failure.role == "retry" or not failure.has_left_nodes


def _first_clean_run(failure: CommandRow, clean_runs: Iterable[Sequence[CommandRow]]) -> int | None:
    """Return the command with which a later run of the same named job stands in for the failed one."""
    for members in clean_runs:
        if members[0].sequence <= failure.sequence:
            continue
        # With a run id, the run is known to be the whole job.
        if failure.command is None or all(member.run_id for member in members):
            return members[0].sequence
        for member in members:
            if member.command == failure.command != "run-operation":
                return member.sequence
    return None


def _when_all_had_run(
    failure: CommandRow, owed: Collection[int], until: int | None, aftermath: Aftermath
) -> int | None:
    """Return the invocation in which the last of the owed nodes ran, unless that is after `until`."""
    last = max(map(aftermath.last_result, owed))
    first_results = aftermath.first_results(failure, min(last, until or last), in_its_run=False)
    if not first_results.keys() >= set(owed):
        return None
    return max(first_results[node_id] for node_id in owed)


def _when_the_rest_had_run(failure: CommandRow, rest: Collection[int], aftermath: Aftermath) -> int | None:
    """Return when a failure ended whose other nodes were removed: no sooner than the next execution."""
    next_execution = aftermath.first_manifest(failure.sequence, executed=True) or 0
    all_had_run = _when_all_had_run(failure, rest, None, aftermath) if rest else None
    return max(next_execution, all_had_run or 0)


def _is_redone_in_its_run(failure: CommandRow, later: LaterCommands, aftermath: Aftermath) -> bool:
    members = [member for member in later.by_job_run[failure.job_run_id] if member.sequence > failure.sequence]
    if not members:
        return False
    if any(_repeats(failure, command) for command in LaterCommands(members).complete_by_request[failure.request]):
        return True
    owed = set(failure.owed_node_ids or ())
    return bool(owed) and aftermath.first_results(failure, members[-1].sequence, in_its_run=True).keys() >= owed


def _running_until(failure: CommandRow, before: Progress, later: Iterable[CommandRow]) -> datetime | None:
    """Return until when a command may still be going, or None if a later one shows that it is not."""
    if before.running_until is None:
        return None
    for other in later:
        if other.began_at <= failure.ended_at:
            continue
        if other.request == failure.request:
            return None
        if before.usual_seconds is not None:
            if other.began_at > later_by(failure.began_at, before.usual_seconds):
                return None
        # A job of some nodes may well run beside it.
        elif other.selection is None or not other.executes:
            return None
    return before.running_until
