"""A command: an invocation as a part of a job run."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from dbt_ledger.history.identify.invocation import Invocation


class NodeResults(NamedTuple):
    """What became of the nodes of one invocation. Hooks run on every attempt and ephemeral models on none."""

    # So neither of those is in these three.
    tried: frozenset[int] = frozenset()
    unfinished: frozenset[int] = frozenset()
    failed: frozenset[int] = frozenset()
    # The first hook, or the operation, that failed.
    failed_hook: int | None = None
    # dbt 2 stopped before it could try these, and calls each a compilation error.
    aborted: frozenset[int] = frozenset()


@dataclass(eq=False)
class Command:
    """A command while its job run and its ending are worked out."""

    invocation: Invocation
    request: str
    command_to_rerun: str | None = None
    ending: str = "complete"
    role: str | None = None
    job_run_id: str | None = None
    job: str | None = None
    # The sequence of the first command of its job run.
    job_run_sequence: int | None = None

    @property
    def is_whole(self) -> bool:
        """Tell whether it ran all that its request selects, to the end. A retry runs only a part."""
        return self.ending == "complete" and self.role != "retry"


class CommandRow(NamedTuple):
    """A row of `_ledger.commands`, which explains the fields."""

    invocation_id: str
    place_id: int
    sequence: int
    began_at: datetime
    ended_at: datetime
    request: str
    own_request: str | None = None
    command: str | None = None
    exit_code: int | None = None
    typed_request: str | None = None
    command_to_rerun: str | None = None
    selection: str | None = None
    states_selection: bool = True
    given_job: str | None = None
    run_id: str | None = None
    task: str | None = None
    job_run_id: str | None = None
    job_run_sequence: int | None = None
    job: str | None = None
    role: str | None = None
    teaches_rhythm: bool = True
    follows_sources: bool = False
    dropped_node_ids: list[int] | None = None
    is_step_back: bool = False
    ending: str = "complete"
    is_whole: bool = True
    cause_node_id: int | None = None
    owed_node_ids: list[int] | None = None
    has_left_nodes: bool = False
    is_empty_retry: bool = False
    is_unended: bool = False
    executes: bool = True
    has_manifest: bool = True
    run_file_id: int | None = None
    check_file_id: int | None = None
    run_size: int | None = None
    check_size: int | None = None
