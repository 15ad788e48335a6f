"""A place and its nodes, as the rules see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from dbt_ledger.common.clock import later_by
from dbt_ledger.common.phrases import Phrase, Quoted
from dbt_ledger.common.words import short_name
from dbt_ledger.history.problems.incident import Severity
from dbt_ledger.history.thresholds import A_MISSED_NIGHT


class Node(NamedTuple):
    """A node that the place has defined, run or checked.

    Two manifests matter. The latest says what is current. The latest that was executed says what runs, since a
    branch may have been parsed or compiled against production.
    """

    node_id: int
    unique_id: str
    resource_type: str
    # The latest manifest enables it, or a later run reports on it.
    is_current: bool = True
    # As it is defined now or, if it is not current, as it last ran.
    materialized: str | None = None
    parent_ids: Sequence[int] = ()
    tested_id: int | None = None
    # In the executed manifest. None: that manifest lacks it.
    is_enabled: bool | None = True
    # Some manifest of the place has enabled it. The next three go by the executed one, else by the last that did.
    is_defined: bool = True
    running_materialized: str | None = None
    running_parent_ids: Sequence[int] = ()
    is_table: bool = False
    # It is still in the project, and is no view.
    holds_rows: bool = False
    # The last invocation with a result for it.
    last_sequence: int | None = None
    # When it was last built, or as a test or a source last checked, and in which invocation.
    refreshed_at: datetime | None = None
    refresh_sequence: int | None = None
    ran_as_table: bool = False
    # It has warned or failed since its last success.
    is_troubled: bool = False
    # Some execution has lacked it since its last result.
    was_removed: bool = False

    @property
    def is_test(self) -> bool:
        return self.resource_type in ("test", "unit_test", "check")

    @property
    def name(self) -> Quoted:
        return Quoted(short_name(self.unique_id))

    @property
    def title(self) -> Phrase:
        """Return how a summary begins, as in "model orders"."""
        return [self.resource_type.replace("_", " ") + " ", self.name]


@dataclass
class LedgerClock:
    """The start of the environment's latest invocation, which windows and lapses count from.

    It remembers the first time at which one of its answers will change. The place is judged again from then on.
    """

    latest_at: datetime
    changes_at: datetime = field(default=datetime.max, init=False)

    def has_passed(self, start: datetime, span: timedelta = timedelta()) -> bool:
        """Tell whether more than `span` has passed since `start`. If not, the judgement expires when it has."""
        end = later_by(start, span)
        if self.latest_at > end:
            return True
        self.changes_at = min(self.changes_at, end)
        return False

    def is_recent(self, moment: datetime) -> bool:
        return not self.has_passed(moment, A_MISSED_NIGHT)

    def now(self) -> datetime:
        """Return the time itself. A judgement that uses it expires at the environment's next invocation."""
        self.changes_at = min(self.changes_at, self.latest_at)
        return self.latest_at


@dataclass
class JudgedPlace:
    clock: LedgerClock
    nodes: Mapping[int, Node]
    place_id: int = 0
    # It is neither superseded nor lapsed, so work can be late there.
    is_live: bool = True
    # It is in production, or its project has none.
    is_default_subject: bool = True
    # It is live and no trial, so its deadlines and ages count.
    keeps_promises: bool = True
    # No other place of its project is judged by default and keeps promises.
    is_only_place: bool = True
    first_seen_at: datetime = datetime.min
    last_seen_at: datetime = datetime.min
    last_ran_at: datetime | None = None
    # When another place superseded it, unless it was only a trial.
    moved_at: datetime | None = None
    # Nothing has run in its whole environment, for which it stands.
    has_idle_environment: bool = False
    # Its latest execution that has a manifest, or 0.
    executed_sequence: int = 0

    @property
    def lateness_severity(self) -> Severity:
        return "failure" if self.is_default_subject else "warning"
