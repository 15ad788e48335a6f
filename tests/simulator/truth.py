"""What is really wrong in production, as the team would see it if it knew everything."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime

from simulator.commands import EXECUTIONS, FRESHNESS, RUN_OPERATION
from simulator.engine import FAILED, RESULTS
from simulator.lateness import Lateness
from simulator.project import ERROR_AFTER_HOURS
from simulator.schedules import DAY, HOUR, clock
from simulator.verdicts import Doubt, Finding, Verdict

GRACE_AFTER_A_MOVE, ONE_OFF_LAPSES_AFTER = 3 * DAY + HOUR, 7 * DAY + HOUR


@dataclass
class Fault:
    text: str
    at: datetime
    doubt: Doubt | None = None
    # For a command: the scheduled step that it was, and the keys of the nodes that it has left undone.
    step: tuple[str, int] | None = None
    work: set[str] = field(default_factory=set)


def _line(command):
    """Two commands that differ only in their flags do the same work."""
    return " ".join(replace(command, flags=()).argv)


class Truth:
    """Told of every production invocation as it ends."""

    def __init__(self, is_wrapped):
        self.is_wrapped = is_wrapped
        self.nodes = {}  # Faults by schema and node key.
        self.commands = {}  # Faults by schema, what failed (command, hook or macro) and the command line.
        self.lateness = Lateness()
        self.built = defaultdict(set)  # The keys of the models that each schema holds.
        self.left_schema = self.replaced_at = None

    def record(self, run, step=None):
        """`step` is the job's name and the step's number, unless the command was typed by hand."""
        if run.files:
            self.lateness.saw_code(run.project)
            self._lapse(run.started_at)
        if run.command.verb in (*EXECUTIONS, FRESHNESS):
            self._record_nodes(run, step)
        self._record_command(run, step)
        if run.command.verb in EXECUTIONS and RESULTS in run.files and run.results:
            self._forget_deleted_nodes(run)
        models = [node for node in run.project.nodes if node.is_model]
        if self.left_schema not in (None, run.schema) and 2 * len(self.built[run.schema]) > len(models):
            self.replaced_at = self.replaced_at or run.finished_at

    def never_started(self, schema, command, step, nodes, now):
        """The scheduler left out a step, because an earlier one failed."""
        if command.verb in EXECUTIONS:
            for node in nodes:
                self._leave_undone(schema, node, Fault("never started", now, Doubt.NEVER_STARTED))
        elif command.verb == RUN_OPERATION:
            fault = Fault("never started", now, Doubt.NEVER_STARTED, step)
            self.commands.setdefault((schema, "macro", _line(command)), fault)

    def deleted(self, key):
        for (_, faulty), fault in self.nodes.items():
            if faulty == key:
                fault.doubt = Doubt.REMOVAL_UNSEEN

    def moved_from(self, schema):
        self.left_schema = schema
        self.lateness.forget(schema)

    def verdict(self, now, conditions, sources):
        """`sources` holds the keys of the sources that the team checks."""
        findings = [self._finding(schema, key, fault) for (schema, key), fault in self.nodes.items()]
        findings += [self._finding(schema, f"`{line}`", fault) for (schema, _, line), fault in self.commands.items()]
        if self.left_schema and not self.replaced_at:
            findings.append(Finding(self.left_schema, "not yet replaced", Doubt.MOVED))
        findings += [
            Finding(key, "stale, or cannot be checked", Doubt.SOURCE_UNCHECKED)
            for key in sources
            if key in conditions.uncheckable or now - conditions.loaded_at(key, now) > ERROR_AFTER_HOURS * HOUR
            if not any(faulty == key for _, faulty in self.nodes)
        ]
        return Verdict((*findings, *self.lateness.findings(now, sources)))

    def _finding(self, schema, subject, fault):
        doubt = Doubt.MOVED if schema == self.left_schema else fault.doubt
        return Finding(subject, f"{fault.text} in {schema}, {clock(fault.at)}", doubt)

    def _record_nodes(self, run, step):
        is_lost = run.died_of == "SIGKILL"
        for node, status, at, loaded_at in run.results:
            if node.kind == "hook" or at < self.lateness.routines[run.schema, node.key].last_ran_at:
                continue  # An overlapping run may have given a later answer.
            if status == "skipped":
                self._leave_undone(run.schema, node, Fault("skipped", run.finished_at, self._why_unseen(run)))
                continue
            if node.kind == "source" and not loaded_at:
                doubt = None if self.is_wrapped else Doubt.NOT_IN_SOURCES
                self._leave_undone(run.schema, node, Fault("could not be checked", at, doubt))
                continue
            self.lateness.ran(run.schema, node.key, at, teaches=bool(step) and not is_lost)
            if is_lost and status in FAILED:
                self._leave_undone(run.schema, node, Fault("failed", at, self._why_unseen(run)))
            elif is_lost:
                self.nodes[run.schema, node.key] = Fault("ran", at, Doubt.LOST_RESULTS)
            elif status in FAILED:
                self.nodes[run.schema, node.key] = Fault("stale" if loaded_at else "failed", at)
            else:
                self.nodes.pop((run.schema, node.key), None)
                if node.is_model:
                    self.built[run.schema].add(node.key)
        if run.died_of in ("SIGINT", "SIGKILL"):
            for node in run.nodes:
                if not any(result.node == node for result in run.results):
                    fault = Fault(f"left undone by {run.died_of}", run.finished_at, self._why_unseen(run))
                    self._leave_undone(run.schema, node, fault)

    def _leave_undone(self, schema, node, fault):
        """Add a fault, unless the node has a certain one already."""
        if node.kind == "view":
            fault.doubt = fault.doubt or Doubt.ONLY_A_VIEW
        earlier = self.nodes.get((schema, node.key))
        if node.kind != "ephemeral" and (not earlier or earlier.doubt):
            self.nodes[schema, node.key] = fault

    def _why_unseen(self, run):
        """Why the files do not show that the command died, if they do not."""
        if self.is_wrapped or RESULTS in run.files or not run.died_of:
            return None
        return Doubt.ONLY_A_MANIFEST if run.files else Doubt.NO_FILE

    def _record_command(self, run, step):
        self._mend_commands(run, step)
        # SIGINT is left out: its results say which nodes are undone, and nothing else is wrong.
        # So is a retry that had no node to run.
        if run.died_of not in (None, "SIGINT") and (run.nodes or not run.is_retry):
            work = {node.key for node in run.nodes if node.kind != "ephemeral"}
            if run.command.verb not in (*EXECUTIONS, FRESHNESS):
                work = set()
            work -= {result.node.key for result in run.results if result.status != "skipped"}
            has_no_work = run.command.verb in EXECUTIONS and not run.nodes
            doubt = self._why_unseen(run) or (Doubt.COVERED_COMMAND if has_no_work else None)
            self._fail(run, step, "command", f"died of {run.died_of}", doubt, work)
        for node, status, *_ in run.results:
            if node.kind in ("hook", "macro") and status == "error":
                doubt = None if self.is_wrapped or RESULTS in run.files else Doubt.NOT_IN_SOURCES
                self._fail(run, step, node.kind, f"its {node.kind} failed", doubt, {node.key})

    def _fail(self, run, step, part, text, doubt, work):
        key = run.schema, part, _line(run.command)
        earlier = self.commands.get(key)
        if not (doubt and earlier and not earlier.doubt):
            step = step or (earlier and earlier.step)
            self.commands[key] = Fault(text, run.finished_at, doubt, step, work)

    def _mend_commands(self, run, step):
        """A command is mended by running through again. If others do all its work instead, it is in doubt."""
        executes = run.command.verb in (*EXECUTIONS, FRESHNESS, RUN_OPERATION)
        done = {
            node.key
            for node, status, *_ in run.results
            if executes and status != "skipped" and not (node.kind in ("hook", "macro") and status == "error")
        }
        for key, fault in list(self.commands.items()):
            schema, part, line = key
            if schema != run.schema:
                continue
            is_same = line == _line(run.command) or (step is not None and fault.step == step)
            ran_through = {
                "command": not run.died_of and not run.is_retry,
                "hook": "hook" in done or not (run.died_of or run.is_retry or run.nodes),
                "macro": "operation" in done,
            }[part]
            if is_same and ran_through:
                del self.commands[key]
            elif fault.work:
                fault.work = fault.work - done
                if not fault.work and fault.doubt:
                    del self.commands[key]  # No file shows it, and nothing is left undone.
                elif not fault.work:
                    fault.doubt = Doubt.COVERED_COMMAND

    def _forget_deleted_nodes(self, run):
        alive = run.project.by_key
        self.nodes = {key: fault for key, fault in self.nodes.items() if key[0] != run.schema or key[1] in alive}
        self.lateness.forget(run.schema, keeping=alive)
        for (schema, part, _), fault in self.commands.items():
            if schema == run.schema and part == "command" and fault.work and fault.work.isdisjoint(alive):
                fault.doubt = fault.doubt or Doubt.COVERED_COMMAND

    def _lapse(self, now):
        """Time passes only with invocations, so that a ledger left alone does not turn green."""
        self.commands = {key: f for key, f in self.commands.items() if f.step or now - f.at < ONE_OFF_LAPSES_AFTER}
        if self.replaced_at and now - self.replaced_at > GRACE_AFTER_A_MOVE:
            self.nodes = {key: fault for key, fault in self.nodes.items() if key[0] != self.left_schema}
            self.commands = {key: fault for key, fault in self.commands.items() if key[0] != self.left_schema}
