"""Group the commands of one place into job runs. Each decision looks only backward in time."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from dbt_ledger.history.identify.invocation import Invocation
from dbt_ledger.history.jobs.command import Command, NodeResults
from dbt_ledger.history.thresholds import EXACT_RETRY_WITHIN, REPEAT_WITHIN, RETRY_WITHIN, SAME_RUN


class JobRuns:
    """The recent job runs of a place, which the next command may join."""

    def __init__(self, results_of: Callable[[Invocation], NodeResults]) -> None:
        self._results_of = results_of
        self._recent = deque[Command]()
        self._now = datetime.min
        self._members: dict[str | None, list[Command]] = defaultdict(list)
        self._by_run_id: dict[tuple[str | None, str | None], Command] = {}

    def remember(self, command: Command) -> None:
        """Note a command that has its job run. Call it for each command, oldest first."""
        if command.job_run_id:
            self._recent.append(command)
            self._members[command.job_run_id].append(command)
            self._by_run_id.setdefault(_run_key(command.invocation), command)
        self._now = command.invocation.started_at
        while self._recent and not self._is_recent(self._recent[0]):
            self._recent.popleft()

    def retried_by(self, retry: Invocation) -> Command | None:
        """Return what a retry retried. dbt does not record it, so match its nodes with those left unfinished."""
        # dbt 2, and dbt called from Python, give no sign of a retry.
        may_be_unmarked = retry.request is not None and not retry.request.is_announced
        if not retry.is_execution or not (retry.is_retry or may_be_unmarked):
            return None
        tried = self._results_of(retry).tried
        earlier = [one for one in reversed(self._recent) if one.invocation.is_execution and self._is_recent(one)]
        if not tried:  # It found nothing to do, or died.
            # A retry that died left the results of the first try in place.
            tries = (one for one in earlier if one.role != "retry" or one.invocation.results)
            return next(tries, None) if retry.is_retry else None

        mostly_matching = None
        for command in earlier:
            is_soon = retry.started_at - command.invocation.finished_at < EXACT_RETRY_WITHIN
            if retry.command not in (command.invocation.command, "retry") or not (is_soon or retry.is_retry):
                continue
            left = self._results_of(command.invocation)
            if is_soon and tried == left.unfinished and (retry.is_retry or tried < left.tried):
                return command
            # A declared retry need not match exactly: the fix may have removed a node, or it was cut short.
            if retry.is_retry and 2 * len(tried & left.unfinished) > len(tried):
                mostly_matching = mostly_matching or command
        return mostly_matching

    def assign(self, command: Command, retried: Command | None) -> None:
        """Give a command its role and job run. One that neither executed nor failed can only join a run as a repeat."""
        invocation = command.invocation
        can_open = invocation.is_execution or command.ending != "complete"
        joined, role = self._joined_by(command, can_open)
        # A retry goes with what it retried, unless its run id puts it in another run.
        if retried and (not invocation.run_id or not joined or joined.job_run_id == retried.job_run_id):
            joined, role = retried, "retry"

        if joined and (can_open or role == "repeat"):
            command.role = role
            command.job = joined.job
            command.job_run_id = joined.job_run_id
            command.job_run_sequence = joined.job_run_sequence
        elif can_open:
            command.role = "first"
            command.job = invocation.given_job or command.request
            command.job_run_id = invocation.invocation_id
            command.job_run_sequence = invocation.sequence

    def _joined_by(self, command: Command, can_open: bool) -> tuple[Command | None, str]:
        """Return a member of the job run that a command joins, if any, and the role that it has there."""
        if command.invocation.run_id:
            joined = self._by_run_id.get(_run_key(command.invocation))
            members = self._members[joined.job_run_id] if joined else []
            is_repeat = any(_task(member) == _task(command) for member in members)
            return joined, "repeat" if is_repeat else "step"
        repeated = self._repeated_by(command)
        if repeated:
            return repeated, "repeat"
        return self._followed_by(command) if can_open else None, "step"

    def _repeated_by(self, command: Command) -> Command | None:
        """Return the failed command of which this one is a repeat, soon after its first try."""
        for earlier in self._ended_within(REPEAT_WITHIN, command.invocation):
            if earlier.request == command.request:
                members = self._members[earlier.job_run_id]
                first_try = next(member for member in members if member.request == command.request)
                is_soon = command.invocation.started_at - first_try.invocation.finished_at <= REPEAT_WITHIN
                return earlier if is_soon and self._has_failed(earlier) else None
        return None

    def _followed_by(self, command: Command) -> Command | None:
        """Return a member of the job run of which this command is a further step."""
        by_job_run = {earlier.job_run_id: earlier for earlier in self._ended_within(SAME_RUN, command.invocation)}
        for job_run_id, earlier in by_job_run.items():
            members = self._members[job_run_id]
            if members[0].invocation.is_execution and all(self._does_other_work(command, one) for one in members):
                return earlier
        return None

    def _does_other_work(self, command: Command, member: Command) -> bool:
        tried = self._results_of(command.invocation).tried
        tried_before = self._results_of(member.invocation).tried
        # With the same request, only their nodes can show that they are two tasks.
        if command.request == member.request and not (tried and tried_before):
            return False
        return tried.isdisjoint(tried_before)

    def _ended_within(self, span: timedelta, invocation: Invocation) -> Iterator[Command]:
        """Yield, latest first, the commands of the same job, with no run id, that ended so shortly before."""
        for command in reversed(self._recent):
            other = command.invocation
            if invocation.started_at - other.finished_at <= span and _run_key(other) == _run_key(invocation):
                yield command

    def _is_recent(self, command: Command) -> bool:
        return self._now - command.invocation.finished_at <= RETRY_WITHIN

    def _has_failed(self, command: Command) -> bool:
        return command.ending != "complete" or bool(self._results_of(command.invocation).failed)


def _task(command: Command) -> tuple[str | None, str]:
    return command.invocation.fact("task"), command.request


def _run_key(invocation: Invocation) -> tuple[str | None, str | None]:
    return invocation.given_job, invocation.run_id
