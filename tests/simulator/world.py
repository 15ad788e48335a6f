"""One team's days: a clock, a scheduler, and a record of all that happened.

A process is a generator that yields the time at which it wants to go on.
"""

import heapq
from datetime import datetime, timedelta
from itertools import count
from random import Random
from typing import NamedTuple

from simulator.commands import CLONE, DOCS, EXECUTIONS, FRESHNESS, selected
from simulator.engine import RESULTS, SOURCES, Conditions, Invocation, Signal, invoke
from simulator.jobs import AUDIT, EUROPE
from simulator.schedules import END, MINUTE, PROBE_STEP, TICKS
from simulator.truth import Truth


class Event(NamedTuple):
    """A line of the story. If dbt ran, `at` is when it ended, and the rest says how its files are loaded."""

    at: datetime
    text: str
    run: Invocation | None = None
    label: str | None = None


class Declaration(NamedTuple):
    """A command of dbt-ledger that the team types."""

    at: datetime
    words: tuple[str, ...]
    job: str | None = None  # The team's name for a job. The command takes the name that the ledger shows for it.


class World:
    def __init__(self, team):
        self.team = team
        self.random = Random(f"world {team.seed}")
        self.now = team.start
        self.project = team.project
        self.schema = "analytics"
        self.conditions = Conditions()
        self.next_signal = None  # It hits the next scheduled execution.
        self.truth = Truth(team, self.site_of)
        self.events = []
        self.declarations = []
        self.verdicts = {}  # By tick or probe, from the team's first run.
        self.failures = 0
        self.running = 0
        self.plans_done = 0
        self._waiting_declarations = {}  # By target.
        self._queue, self._order = [], count()

    def start(self, process, at):
        heapq.heappush(self._queue, (at, next(self._order), process))

    def play(self):
        self.start(self._note_the_truth(), self.team.start)
        while self._queue and self._queue[0][0] < END + MINUTE:
            self.now, _, process = heapq.heappop(self._queue)
            if wake_at := next(process, None):
                self.start(process, wake_at)

    def say(self, text):
        self.events.append(Event(self.now, text))

    def declare(self, *words, job=None):
        """Tell the ledger something, if the team is one that does."""
        if self.team.declares:
            self.declarations.append(Declaration(self.now, words, job))
            self.say(f"dbt-ledger {' '.join(words)}" + (f", for the job {job}" if job else ""))

    def declare_at_first_run(self, target, *words):
        """The ledger can be told about a name once it has seen the name."""
        self._waiting_declarations[target] = words

    def schema_of(self, tenant):
        if not tenant or self.team.regions_share_names:
            return self.schema
        return f"{self.schema}_{tenant}"

    def site_of(self, tenant):
        return site(self.schema_of(tenant), is_europe=tenant == EUROPE)

    def code_of(self, job):
        return (job and job.pinned_code) or self.project

    def schedule(self, job, start):
        """Have the scheduler start the job on its present schedule, from that time on."""
        self.start(self._follow(job, job.schedule, start), start)

    def run_job(self, job, who):
        """Run the steps until one fails. A failure of freshness or docs stops nothing. Return the invocations."""
        self.truth.lateness.started(job)
        job.failed_runs, runs, is_halted = [], [], False
        for number in range(len(job.steps)):
            step, command = (job.name, number), job.steps[number]
            if is_halted:
                nodes = selected(self.code_of(job), command)
                command = self.team.in_production(command, job.tenant)
                self.truth.faults_of(job.tenant).never_started(command, step, nodes, self.now)
                continue
            run = yield from self._run_step(who, job, number, signal=self._take_signal(job, command))
            if run.exit_code and self.team.on_failure:
                yield self.now + 5 * MINUTE
                retry_of = run if self.team.on_failure == "retry" and self.can_retry(run) else None
                run = yield from self._run_step(f"{who}, again", job, number, retry_of=retry_of)
            runs.append(run)
            if run.exit_code:
                job.failed_runs.append(run)
                is_halted = command.verb not in (FRESHNESS, DOCS)
        return runs

    def can_retry(self, run):
        """Whether `dbt retry` has results to start from, about nodes that are still there under the same ids."""
        ids = {self.project.id_of(node) for node in self.project.nodes}
        is_current = run.schema.startswith(self.schema) and all(run.project.id_of(node) in ids for node in run.nodes)
        return RESULTS in run.files and is_current

    def in_production(self, who, command, tenant, *, retry_of=None, code=None):
        """Run a command that someone typed, on the main branch or on other `code`."""
        command = retry_of.command if retry_of else self.team.in_production(command, tenant, is_typed=True)
        schema = self.schema_of(tenant)
        run = invoke(code or self.project, command, schema, self.now, self.conditions, retry_of=retry_of)
        yield from self.wait_for(who, run, self.team.label, lambda: self.truth.record(run, tenant))
        self.failures += bool(run.exit_code)

    def wait_for(self, who, run, label, then=None):
        """Let an invocation end, and add it to the story."""
        self.running += 1
        yield run.finished_at
        self.events.append(Event(self.now, who, run, label))
        shows_its_target = self.team.is_wrapped or RESULTS in run.files
        if run.command.target in self._waiting_declarations and shows_its_target:
            self.declare(*self._waiting_declarations.pop(run.command.target))
        if then:
            then()
        yield self.now + timedelta(seconds=5)
        self.running -= 1

    def _run_step(self, who, job, number, signal=None, retry_of=None):
        command = retry_of.command if retry_of else self.team.in_production(job.steps[number], job.tenant)
        is_audit = command.target == AUDIT
        run = invoke(
            self.code_of(job),
            command,
            AUDIT if is_audit else self.schema_of(job.tenant),
            self.now,
            self.conditions,
            signal=signal,
            retry_of=retry_of,
            modified=job.modified,
        )
        record = None if is_audit else lambda: self.truth.record(run, job.tenant, (job.name, number))
        yield from self.wait_for(who, run, self.team.label, record)
        self.failures += bool(run.exit_code)
        return run

    def _take_signal(self, job, command):
        if not self.next_signal or command.verb not in EXECUTIONS or command.verb == CLONE:
            return None
        nodes = [node for node in selected(self.code_of(job), command, job.modified) if node.kind != "ephemeral"]
        if not nodes:
            return None
        name, self.next_signal = self.next_signal, None
        return Signal(name, self.random.randrange(len(nodes)))

    def _follow(self, job, schedule, start):
        """Go through the slots of one schedule, even once it is replaced, since the ledger may still expect them."""
        lateness, replaced_by = self.truth.lateness, None
        for at in schedule.slots(start, END):
            yield at
            nodes = self.intended_nodes(job)
            if replaced_by or job.schedule is not schedule:
                replaced_by = replaced_by or job.change
                lateness.waive(job, nodes, at, replaced_by)
            elif not job.planned_stop:
                slot = lateness.expect(job, nodes, at)
                slot.is_dropped = job.outages > 0
                if not slot.is_dropped:
                    self.start(self._run_slot(job, slot), at)
            elif not self.team.declares:
                lateness.waive(job, nodes, at, job.planned_stop)
                lateness.rested(job, at)
            else:
                lateness.paused(job, at)

    def intended_nodes(self, job):
        steps = [step for step in job.steps if step.verb in (*EXECUTIONS, FRESHNESS) and step.target != AUDIT]
        return [node for step in steps for node in selected(self.code_of(job).as_meant, step)]

    def _run_slot(self, job, slot):
        delay, job.next_delay = job.next_delay, timedelta(0)
        sensor_wait = self.random.random() * slot.routine.schedule.longest_wait
        yield self.now + sensor_wait + delay + timedelta(seconds=self.random.randrange(3, 120))
        slot.was_started = True
        runs = yield from self.run_job(job, job.name)
        if any(RESULTS in run.files or SOURCES in run.files for run in runs if run.command.target != AUDIT):
            self.truth.lateness.kept(slot)

    def _note_the_truth(self):
        probes = [self.now + number * PROBE_STEP for number in range((END - self.now) // PROBE_STEP)]
        for moment in sorted({*TICKS, *probes}):
            if moment > self.now:
                yield moment + timedelta(microseconds=1)  # After whatever ends at the moment itself.
                if self.truth.has_built:
                    verdict = self.truth.verdict(moment, self.project, self.conditions, is_mid_run=self.running > 0)
                    self.verdicts[moment] = verdict


def site(schema, *, is_europe):
    """Two regions may have schemas of one name."""
    return f"{schema} in Europe" if is_europe else schema
