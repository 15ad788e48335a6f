"""One team's days: a clock, a scheduler, and a record of all that happened.

A process is a generator that yields the time at which it wants to go on.
"""

import heapq
from datetime import datetime, timedelta
from itertools import count
from random import Random
from typing import NamedTuple

from simulator.commands import DOCS, EXECUTIONS, FRESHNESS, selected
from simulator.engine import RESULTS, Conditions, Invocation, Signal, invoke
from simulator.schedules import MINUTE, TICKS
from simulator.truth import Truth


class Event(NamedTuple):
    """A line of the story. If dbt ran, `at` is when it ended, and the rest says how its files are loaded."""

    at: datetime
    text: str
    run: Invocation | None = None
    label: str | None = None


class World:
    def __init__(self, team):
        self.team = team
        self.random = Random(f"world {team.seed}")
        self.now = team.start
        self.project = team.project
        self.schema = "analytics"
        self.conditions = Conditions()
        self.next_signal = None  # It hits the next scheduled execution.
        self.truth = Truth(team.is_wrapped)
        self.events = []
        self.verdicts = {}  # By tick, from the team's first run to its end.
        self.failures = 0
        self.running = 0
        self._queue, self._order = [], count()

    def start(self, process, at):
        heapq.heappush(self._queue, (at, next(self._order), process))

    def play(self):
        for job in self.team.jobs:
            for slot in job.schedule.slots(self.team.start, self.team.end):
                self.start(self._slot(job), slot)
        self.start(self._ticks(), self.now)
        while self._queue and self._queue[0][0] < self.team.end + MINUTE:
            self.now, _, process = heapq.heappop(self._queue)
            if wake_at := next(process, None):
                self.start(process, wake_at)

    def say(self, text):
        self.events.append(Event(self.now, text))

    def schema_of(self, tenant):
        return f"{self.schema}_{tenant}" if tenant else self.schema

    def run_job(self, job, who):
        """Run the steps until one fails. A failure of freshness or docs stops nothing."""
        self.truth.lateness.started(job)
        job.failed_runs, is_halted = [], False
        for number in range(len(job.steps)):
            step, command = (job.name, number), job.steps[number]
            if is_halted:
                command, nodes = self.team.in_production(command, job.tenant), selected(self.project, command)
                self.truth.never_started(self.schema_of(job.tenant), command, step, nodes, self.now)
                continue
            run = yield from self.in_production(who, command, job.tenant, step, signal=self._take_signal(command))
            if run.exit_code and self.team.on_failure:
                yield self.now + 5 * MINUTE
                retry_of = run if self.team.on_failure == "retry" and self.can_retry(run) else None
                run = yield from self.in_production(f"{who}, again", job.steps[number], job.tenant, step, retry_of)
            if run.exit_code:
                job.failed_runs.append(run)
                is_halted = command.verb not in (FRESHNESS, DOCS)

    def can_retry(self, run):
        """Whether `dbt retry` has results to start from, about nodes that are still there under the same ids."""
        ids = {self.project.id_of(node) for node in self.project.nodes}
        is_current = run.schema.startswith(self.schema) and all(run.project.id_of(node) in ids for node in run.nodes)
        return RESULTS in run.files and is_current

    def in_production(self, who, command, tenant, step=None, retry_of=None, signal=None):
        command = retry_of.command if retry_of else self.team.in_production(command, tenant)
        schema = self.schema_of(tenant)
        run = invoke(self.project, command, schema, self.now, self.conditions, signal=signal, retry_of=retry_of)
        yield from self.wait_for(who, run, self.team.label, lambda: self.truth.record(run, step))
        self.failures += bool(run.exit_code)
        return run

    def wait_for(self, who, run, label, then=None):
        """Let an invocation end, and add it to the story."""
        self.running += 1
        yield run.finished_at
        self.events.append(Event(self.now, who, run, label))
        if then:
            then()
        yield self.now + timedelta(seconds=5)
        self.running -= 1

    def _take_signal(self, command):
        nodes = [node for node in selected(self.project, command) if node.kind != "ephemeral"]
        if not (self.next_signal and nodes and command.verb in EXECUTIONS):
            return None
        name, self.next_signal = self.next_signal, None
        return Signal(name, self.random.randrange(len(nodes)))

    def _slot(self, job):
        nodes = [
            node for step in job.steps if step.verb in (*EXECUTIONS, FRESHNESS) for node in selected(self.project, step)
        ]
        self.truth.lateness.expect(job, self.schema_of(job.tenant), nodes, self.now)
        if not job.is_stopped:
            delay, job.next_delay = job.next_delay, timedelta(0)
            yield self.now + delay + timedelta(seconds=self.random.randrange(3, 120))
            yield from self.run_job(job, job.name)

    def _ticks(self):
        sources = [node.key for node in self.project.of_kind("source")] if self.team.runs(FRESHNESS) else []
        for tick in TICKS:
            if tick > self.now:
                yield tick + timedelta(microseconds=1)  # After whatever ends at the tick itself.
                if any(self.truth.built.values()):
                    self.verdicts[tick] = self.truth.verdict(tick, self.conditions, sources)
