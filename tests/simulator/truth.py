"""What is really wrong in production, as the team would see it if it knew everything."""

from copy import deepcopy

from simulator import margins
from simulator.commands import EXECUTIONS, FRESHNESS
from simulator.engine import FAILED, RESULTS
from simulator.faults import Faults
from simulator.lateness import Lateness
from simulator.project import ERROR_AFTER_HOURS
from simulator.promises import Promises
from simulator.schedules import HOUR
from simulator.verdicts import Doubt, Finding, Verdict


class Truth:
    """Told of every production invocation as it ends. `site_of` says where a tenant's tables are at present."""

    def __init__(self, team, site_of):
        self.team, self.site_of = team, site_of
        self.sites = {}  # The faults of each.
        self.lateness = Lateness()
        self.promises = Promises(team.max_ages, team.deadline)
        # The same promises, by the builds that left results. A killed run's builds leave none.
        self._shown_promises = Promises(team.max_ages, team.deadline)
        self._shown_promises.stops = self.promises.stops
        self.has_built = False
        self._owners = {}  # By tenant and node key: the steps of jobs that have run it.
        self._deleted = set()
        self._old_site = self._old_promises = self._new_site_scheduled_at = None

    def faults_of(self, tenant):
        site = self.site_of(tenant)
        return self.sites.setdefault(site, Faults(site, self.team.is_wrapped))

    def record(self, run, tenant, step=None):
        """`step` is the job's name and the step's number, unless the command was typed by hand."""
        self.faults_of(tenant).record(run, step)
        if run.command.verb in (*EXECUTIONS, FRESHNESS):
            self._record_work(run, tenant)
        if step and run.command.verb in EXECUTIONS and RESULTS in run.files and not run.is_retry:
            self._follow_deletions(run, tenant, step)
            self._follow_the_move(run.finished_at)

    def deleted(self, key):
        self._deleted.add(key)
        for faults in self.sites.values():
            faults.deleted(key)

    def moved_from(self, site):
        self._old_site = site
        self._old_promises = deepcopy(self._shown_promises)

    def verdict(self, now, project, conditions, *, is_mid_run=False):
        findings = []
        for site, faults in self.sites.items():
            is_moving = site == self._old_site or (self._old_site and not self._new_site_scheduled_at)
            findings += [f._replace(doubt=Doubt.MOVED) if is_moving else f for f in faults.findings(now)]
        if self.team.runs(FRESHNESS):
            findings += self._unchecked_sources(now, project, conditions, {finding.subject for finding in findings})
        findings += self.lateness.findings(now, project, self.site_of)
        broken = self.promises.findings(now, self.site_of(None))
        findings += broken
        for seeming in self._shown_promises.findings(now, self.site_of(None)):
            if seeming.subject not in {finding.subject for finding in broken}:
                findings.append(seeming._replace(doubt=Doubt.LOST_RESULTS))
        # A build by hand in the new schema leaves the same files as a trial, which keeps no promise.
        if self._old_site and not self._new_site_scheduled_at:
            findings += [f._replace(doubt=Doubt.MOVED) for f in self._old_promises.findings(now, self._old_site)]
        return Verdict(tuple(findings), self.lateness.excuses(now), is_mid_run)

    def _record_work(self, run, tenant):
        for node, status, at, loaded_at in run.results:
            if node.kind == "hook" or status == "skipped" or (node.kind == "source" and not loaded_at):
                continue
            self.lateness.ran(tenant, node.key, run.project.id_of(node), at)
            if node.is_model and status not in FAILED:
                self.promises.built(run.project, node, at)
                if RESULTS in run.files:
                    self._shown_promises.built(run.project, node, at)
                self.has_built = True

    def _follow_deletions(self, run, tenant, step):
        """A node is known to be gone once each step that used to run it has run without it."""
        if not run.command.reads_state:
            for node in run.nodes:
                self._owners.setdefault((tenant, node.key), set()).add(step)
        living = {job.name for job in self.team.jobs}
        for key in self._deleted - set(run.project.by_key):
            owners = {owner for owner in self._owners.get((tenant, key), ()) if owner != step and owner[0] in living}
            self._owners[tenant, key] = owners
            if not owners:
                self.faults_of(tenant).nodes.pop(key, None)
                self.lateness.forget(tenant, key)

    def _follow_the_move(self, now):
        if self._old_site:
            self._new_site_scheduled_at = self._new_site_scheduled_at or now
            if now - self._new_site_scheduled_at > margins.OLD_SCHEMA_IS_FORGOTTEN_AFTER:
                self.sites.pop(self._old_site, None)

    def _unchecked_sources(self, now, project, conditions, known_to_be_bad):
        keys = [node.key for node in project.of_kind("source") if node.key not in known_to_be_bad]
        return [
            Finding(key, "stale, or cannot be checked", Doubt.SOURCE_UNCHECKED)
            for key in keys
            if key in conditions.uncheckable or now - conditions.loaded_at(key, now) > ERROR_AFTER_HOURS * HOUR
        ]
