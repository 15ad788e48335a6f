"""Which scheduled work is overdue. It is judged from the true schedules, which no artifact holds."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import multimode

from simulator.schedules import DAY, HOUR, clock
from simulator.verdicts import Doubt, Finding

AGEING_KINDS = ("table", "incremental", "test", "source")
# Work is allowed half its usual gap, and at least two hours. Between these multiples of that, either answer will do.
A_LITTLE, CLEARLY = 0.75, 1.25


def allowance(gap):
    return max(gap / 2, 2 * HOUR)


def _gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def _time_of_week(slot):
    return slot.weekday(), slot.time()


@dataclass
class Routine:
    """One node in one schema."""

    unique_id: str | None = None
    slots: list[datetime] = field(default_factory=list)  # When any job was to run it.
    owed: dict[datetime, timedelta] = field(default_factory=dict)  # Slots since it last ran, and their jobs' periods.
    seen: list[datetime] = field(default_factory=list)  # The slots at which it left a result under this id.
    last_ran_at: datetime = datetime.min

    def finding(self, schema, key, now):
        if not self.owed or now - min(self.owed) < A_LITTLE * allowance(min([*_gaps(self.slots), *self.owed.values()])):
            return None
        text = f"due in {schema} since {clock(min(self.owed))}"
        if not any(self._is_clearly_overdue(slot, now, _gaps(self.slots)) for slot in self.owed):
            return Finding(key, text, Doubt.BEHIND)
        return Finding(key, text, None if self._history_shows_it(now) else Doubt.SHORT_HISTORY)

    def is_an_old_check(self, now):
        """With no rhythm to explain the wait, a freshness check over a day old no longer vouches for its source."""
        return len(self.seen) < 3 and datetime.min < self.last_ran_at < now - 26 * HOUR

    def _is_clearly_overdue(self, slot, now, gaps):
        """A run by hand puts off the time at which the next is needed."""
        gap = max([self.owed[slot], *multimode(gaps)])
        return now - max(slot, self.last_ran_at + gap) > CLEARLY * allowance(gap)

    def _history_shows_it(self, now):
        """Whether the runs that left results are enough to tell that a slot was missed."""
        if len(self.seen) < 3 or not (self._spans_a_weekend() or now - self.last_ran_at > 3 * DAY + 2 * HOUR):
            return False
        missed_before = {_time_of_week(slot) for slot in self.slots if self.seen[0] < slot < self.seen[-1]}
        missed_before -= {_time_of_week(slot) for slot in self.seen}
        slots = (slot for slot in self.owed if _time_of_week(slot) not in missed_before)
        return any(self._is_clearly_overdue(slot, now, _gaps(self.seen)) for slot in slots)

    def _spans_a_weekend(self):
        first = self.seen[0]
        friday = first.date() + (4 - first.weekday()) % 7 * DAY
        return self.seen[-1].date() >= friday + 3 * DAY


class Lateness:
    def __init__(self):
        self.routines = defaultdict(Routine)  # By schema and node key.
        self.unstarted = {}  # By job name: its first missed slot, and its period.

    def expect(self, job, schema, nodes, slot):
        """The job is due, whether or not the scheduler starts it."""
        self.unstarted.setdefault(job.name, (slot, job.schedule.period))
        for key in dict.fromkeys(node.key for node in nodes if node.kind in AGEING_KINDS):
            self.routines[schema, key].slots.append(slot)
            self.routines[schema, key].owed[slot] = job.schedule.period

    def started(self, job):
        self.unstarted.pop(job.name, None)

    def saw_code(self, project):
        """A node that has a new id has no history."""
        for (_, key), routine in self.routines.items():
            if key in project.by_key and routine.unique_id != project.id_of(project.by_key[key]):
                routine.unique_id, routine.seen = project.id_of(project.by_key[key]), []

    def ran(self, schema, key, moment, *, teaches):
        routine = self.routines[schema, key]
        if teaches and routine.owed and moment - max(routine.owed) < 2 * HOUR:
            routine.seen.append(max(routine.owed))
        routine.owed, routine.last_ran_at = {}, moment

    def forget(self, schema, keeping=()):
        for place, key in list(self.routines):
            if place == schema and key not in keeping:
                del self.routines[place, key]

    def findings(self, now, source_keys):
        found = []
        for (schema, key), routine in self.routines.items():
            if finding := routine.finding(schema, key, now):
                found.append(finding)
            elif key in source_keys and routine.is_an_old_check(now):
                found.append(Finding(key, f"unchecked in {schema} for over a day", Doubt.SHORT_HISTORY))
        return found or [
            Finding(f"job {name}", f"due since {clock(slot)}", Doubt.COVERED_JOB)
            for name, (slot, period) in self.unstarted.items()
            if now - slot > A_LITTLE * allowance(period)
        ]
