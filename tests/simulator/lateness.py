"""Which planned work is missing. It is judged from the team's own schedules, which no artifact holds."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from simulator import margins
from simulator.project import ERROR_AFTER_HOURS
from simulator.schedules import HOUR, WEEK, Schedule, clock, in_zone
from simulator.verdicts import Doubt, Excuse, Finding, Sort

AGEING_KINDS = ("table", "incremental", "test", "source")


@dataclass
class Routine:
    """One job on one schedule, and how much of that schedule its artifacts have shown."""

    job: str
    schedule: Schedule
    planned: Counter = field(default_factory=Counter)  # Slots, by their place in the week or month.
    kept: Counter = field(default_factory=Counter)  # Those that left results.
    first_kept_at: datetime | None = None
    last_kept_at: datetime | None = None
    seems_due_at: datetime | None = None
    checks_freshness: bool = False
    # The runs under the job's earlier schedules, and the longest period among those schedules.
    earlier_runs: int = 0
    earlier_period: timedelta = timedelta(0)

    def shows(self, slot):
        """Whether the job has mostly run at this point of its cycle."""
        place = self.schedule.place_in_cycle(slot)
        return self.kept.total() >= margins.RUNS_THAT_SHOW_A_SCHEDULE and 2 * self.kept[place] > self.planned[place]

    def longest_rest(self):
        """The longest silence that any reading of the job's runs could call planned."""
        if self.earlier_runs + self.kept.total() < margins.RUNS_THAT_SHOW_A_SCHEDULE:
            return timedelta.max
        period = max(self.schedule.period, self.earlier_period)
        return max(margins.A_WEEKEND, 2 * period) + margins.impatience(period)

    def rests_for_the_first_time(self, now):
        """Whether the job is new, and has been idle for longer than its runs so far would lead one to expect."""
        if not self.last_kept_at:
            return False
        has_seen_a_week = self.last_kept_at - self.first_kept_at >= WEEK - HOUR
        if has_seen_a_week and self.kept.total() >= margins.RUNS_THAT_SHOW_A_SCHEDULE:
            return False
        idle = now - self.last_kept_at
        if self.checks_freshness and idle > (ERROR_AFTER_HOURS - 1) * HOUR:
            return True  # The data that it last saw is past the team's own error_after.
        return idle > self.schedule.period + margins.PATIENCE


@dataclass
class Slot:
    """One planned start."""

    routine: Routine
    at: datetime
    is_shown: bool
    was_started: bool = False
    is_dropped: bool = False  # The scheduler is down, so no run waits for a sensor.
    is_overtaken: bool = False

    def is_missed(self, now):
        return now - (self.at if self.is_dropped else self.due_at) > margins.PATIENCE

    @property
    def due_at(self):
        return self.at + self.routine.schedule.longest_wait


class Lateness:
    """Work is known by its tenant and its subject, which is a node's key or `job NAME`."""

    def __init__(self):
        self.routines = {}  # By job name.
        self.owed = defaultdict(list)  # The slots since the work last ran.
        self.waived = defaultdict(dict)  # For each plan, the first slot that it took away since the work last ran.
        self.last_ran_at = {}
        self.last_id = {}

    def expect(self, job, nodes, at):
        """The job is due, whether or not the scheduler starts it. Return the slot."""
        routine = self.routines.setdefault(job.name, Routine(job.name, job.schedule))
        slot = Slot(routine, at, routine.shows(at))
        routine.planned[job.schedule.place_in_cycle(at)] += 1
        routine.checks_freshness = any(node.kind == "source" for node in nodes)
        for work in _work_of(job, nodes):
            self.owed[work].append(slot)
        return slot

    def waive(self, job, nodes, due_at, plan):
        """The job would have been due, but for a plan that the ledger has not been told."""
        sources = {node.key for node in nodes if node.kind == "source"}
        for work in _work_of(job, nodes):
            self.waived[work].setdefault(Excuse(plan, is_freshness=work[1] in sources), due_at)

    def waive_table(self, tenant, key, due_at, plan):
        self.waived[tenant, key].setdefault(Excuse(plan, is_freshness=False), due_at)

    def rested(self, job, at):
        """The job left out a slot on purpose, and told no one."""
        if routine := self.routines.get(job.name):
            routine.planned[job.schedule.place_in_cycle(at)] += 1

    def paused(self, job, at):
        """The job left out a slot in a declared stop. No artifact shows that the clocks have moved that slot."""
        routine = self.routines.get(job.name)
        if routine and routine.last_kept_at:
            zone = job.schedule.zone
            unmoved = at + in_zone(at, zone).utcoffset() - in_zone(routine.last_kept_at, zone).utcoffset()
            if job.planned_stop.ends_at <= unmoved:
                routine.seems_due_at = unmoved

    def kept(self, slot):
        """The run of this slot left results."""
        routine = slot.routine
        routine.kept[routine.schedule.place_in_cycle(slot.at)] += 1
        routine.first_kept_at = routine.first_kept_at or slot.at
        routine.last_kept_at = slot.at
        routine.seems_due_at = None

    def started(self, job):
        self._settle((job.tenant, f"job {job.name}"))

    def ran(self, tenant, key, unique_id, at):
        self._settle((tenant, key))
        self.last_ran_at[tenant, key] = at
        self.last_id[tenant, key] = unique_id

    def rescheduled(self, job, *, is_told):
        """A team that tells the ledger that the old schedule is over leaves it only the new runs to go by."""
        self.overtake(job)
        old = self.routines.pop(job.name, None)
        if old and job.schedule:
            earlier_runs = 0 if is_told else old.earlier_runs + old.kept.total()
            period = max(old.schedule.period, old.earlier_period)
            self.routines[job.name] = Routine(job.name, job.schedule, earlier_runs=earlier_runs, earlier_period=period)

    def overtake(self, job, key=None):
        """The team no longer waits for what the job has missed, or for one node of that."""
        for (_, subject), slots in self.owed.items():
            for number, slot in enumerate(slots):
                if slot.routine is self.routines.get(job.name) and key in (None, subject):
                    slots[number] = replace(slot, is_overtaken=True)

    def forget(self, tenant, key):
        self._settle((tenant, key))

    def excuses(self, now):
        waived = (item for by_excuse in self.waived.values() for item in by_excuse.items())
        return frozenset(excuse for excuse, due_at in waived if now - due_at > margins.PATIENCE)

    def findings(self, now, project, site_of):
        found = []
        for (tenant, subject), slots in self.owed.items():
            missed = [slot for slot in slots if slot.is_missed(now)]
            if missed:
                doubts = [self._doubt(tenant, subject, slot, now, project) for slot in missed]
                doubt = doubts[0] if all(doubts) else None
                text = f"due in {site_of(tenant)} since {clock(missed[0].at)}"
                jobs = frozenset(slot.routine.job for slot in missed)
                found.append(Finding(subject, text, doubt, Sort.LATE, site_of(tenant), missed[0].at, jobs))
        for name, routine in self.routines.items():
            if routine.rests_for_the_first_time(now):
                found.append(Finding(f"job {name}", "idle", Doubt.NEW_SCHEDULE))
            if routine.seems_due_at and routine.seems_due_at < now:
                found.append(Finding(f"job {name}", "idle", Doubt.CLOCK_CHANGE))
        return found

    def _settle(self, work):
        self.owed.pop(work, None)
        self.waived.pop(work, None)

    def _doubt(self, tenant, subject, slot, now, project):
        """Why a team might not expect an alarm about this missed slot, if it might not."""
        if slot.is_overtaken:
            return Doubt.OVERTAKEN
        period = slot.routine.schedule.period
        if now - slot.due_at <= margins.impatience(period):
            return Doubt.BEHIND
        if subject.startswith("job "):
            return Doubt.COVERED_JOB
        if subject not in project.by_key:
            return Doubt.REMOVAL_UNSEEN
        last_ran_at = self.last_ran_at.get((tenant, subject))
        if not last_ran_at:
            return Doubt.SHORT_HISTORY
        if now - last_ran_at <= period + margins.impatience(period):
            return Doubt.COVERED_JOB  # The data is still as young as the schedule promises.
        if slot.was_started and self.last_id[tenant, subject] != project.id_of(project.by_key[subject]):
            return Doubt.SHORT_HISTORY  # The job ran, and has never had a node of this name.
        if slot.is_shown or now - last_ran_at > slot.routine.longest_rest():
            return None
        return Doubt.SHORT_HISTORY


def _work_of(job, nodes):
    keys = dict.fromkeys(node.key for node in nodes if node.kind in AGEING_KINDS)
    return [(job.tenant, subject) for subject in (f"job {job.name}", *keys)]
