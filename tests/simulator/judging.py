"""Compare the alarms of one moment with the truth of that moment."""

from simulator.artifacts import invocation_id
from simulator.margins import CHANGE_IS_EVIDENT_AFTER, RUNS_THAT_SHOW_A_SCHEDULE
from simulator.outcome import CHECK, INCIDENTS, Kind, Mismatch
from simulator.verdicts import MUST_FAIL, MUST_PASS, Doubt, Sort

# The world does not know this doubt, since it depends on when the team saw an alarm and accepted it.
ENDED_SCHEDULE = "the team ended the job's schedule, and it has hardly run since, just as if it were retired"


class Judge:
    """Judges what dbt-ledger says of one team."""

    def __init__(self, history, outcome):
        self.history, self.outcome = history, outcome
        self._accepted_at = {}  # By excuse: when the team accepted the lateness that its plan caused.

    def to_accept(self, now, alarms):
        """Return the late jobs that the team accepts now, because it planned the change that makes them late.

        It does so once for each change, and not while any work is really missing.
        """
        verdict = self.history.verdicts[now]
        if not self.history.declares or any(finding.sort == Sort.LATE for finding in verdict.findings):
            return []
        late_jobs = [alarm for alarm in alarms if alarm.kind == "late" and not alarm.unique_id]
        # Checks that have stopped show as stale sources. To accept one of them is enough.
        lapsed = {alarm.site: alarm for alarm in alarms if alarm.kind == "stale" and "not checked since" in alarm.text}
        with_late_checks = {alarm.site for alarm in late_jobs if alarm.is_about_freshness}
        late_jobs += [alarm for site, alarm in lapsed.items() if site not in with_late_checks]
        excuses = {alarm: self._plans_behind(now, alarm) for alarm in late_jobs}
        self._accepted_at |= {excuse: now for of_alarm in excuses.values() for excuse in of_alarm}
        return [alarm for alarm in late_jobs if excuses[alarm]]

    def compare(self, reader, now, alarms):
        verdict = self._verdict_after_accepts(now)
        self.outcome.answers[reader, self.history.declares, verdict.answer] += 1
        if reader == CHECK:
            self.outcome.doubts.update(verdict.doubts)
        if verdict.answer == MUST_FAIL and not alarms:
            self.note(Kind.FALSE_GREEN, reader, now, [])
        elif verdict.answer == MUST_FAIL and self._leaves_out_a_failed_node(verdict, alarms):
            self.note(Kind.FAILURE_NOT_NAMED, reader, now, alarms)
        elif verdict.answer == MUST_PASS and alarms:
            self._note_false_alarms(reader, now, alarms)

    def compare_incidents(self, incidents):
        """At every tick and probe, take the incidents that cover it as the alarms of that moment."""
        incidents = [self._from_its_failure(incident) for incident in incidents]
        for now, verdict in self.history.verdicts.items():
            if not verdict.is_mid_run:
                self.compare(INCIDENTS, now, [incident for incident in incidents if _covers(incident, now)])

    def note(self, kind, reader, now, said):
        self.outcome.mismatches.append(Mismatch(kind, reader, self.history, now, list(map(str, said))))

    def _plans_behind(self, now, alarm):
        """Read the alarm as the team would. It is of the job that it names, and a new schedule leaves no table out."""
        excuses = self._excuses(now, alarm)
        if "left out of its runs" in alarm.text:
            excuses = [excuse for excuse in excuses if excuse.plan.is_a_retirement]
        runs = (event for event in self.history.events if event.run and invocation_id(event.run) == alarm.invocation_id)
        jobs = {event.text.split(",")[0] for event in runs}
        return [excuse for excuse in excuses if excuse.plan.job in jobs] or excuses

    def _verdict_after_accepts(self, now):
        """A team says the same words for a new schedule as for a retirement. Only later runs tell the two apart."""
        verdict = self.history.verdicts[now]
        unknown = {
            excuse.plan.job
            for excuse, accepted_at in self._accepted_at.items()
            if accepted_at <= now and self._run_count(excuse.plan.job, accepted_at, now) < RUNS_THAT_SHOW_A_SCHEDULE
        }
        findings = [
            finding._replace(doubt=ENDED_SCHEDULE) if finding.jobs and finding.jobs <= unknown else finding
            for finding in verdict.findings
        ]
        return verdict._replace(findings=tuple(findings))

    def _run_count(self, job, start, end):
        """Count the job's first steps, so that a run of several steps counts once.

        An audit does not show that the job still publishes: the step that does may be what the team retired.
        """
        events = [event for event in self.history.events if event.run and event.text == job and start < event.at <= end]
        events = [event for event in events if event.run.schema != "audit"]
        return sum(event.run.command.verb == events[0].run.command.verb for event in events)

    def _from_its_failure(self, incident):
        """An incident has its worst severity, and a source warns before it fails. So leave out its sound beginning."""
        if incident.kind != "stale":
            return incident
        key = self.history.keys[incident.unique_id]
        for now, verdict in self.history.verdicts.items():
            may_fail = any(f.subject == key or f.doubt == Doubt.NEW_SCHEDULE for f in verdict.findings)
            if _covers(incident, now) and (may_fail or any(excuse.is_freshness for excuse in verdict.excuses)):
                return incident._replace(opened_at=now)
        return incident

    def _leaves_out_a_failed_node(self, verdict, alarms):
        named = {(alarm.site, self.history.keys.get(alarm.unique_id)) for alarm in alarms}
        return any((finding.site, finding.subject) not in named for finding in verdict.certain(Sort.FAILED))

    def _note_false_alarms(self, reader, now, alarms):
        unexcused = [alarm for alarm in alarms if not self._excuses(now, alarm)]
        if unexcused:
            self.note(Kind.FALSE_ALARM if self.history.declares else Kind.OTHER_ALARM, reader, now, unexcused)
        elif not self.history.declares:
            self.note(Kind.ALARM_AT_A_PLAN, reader, now, alarms)

    def _excuses(self, now, alarm):
        """The plans that could explain the alarm, and of which the ledger has not been told by then."""
        if alarm.kind not in ("late", "stale"):
            return []
        excuses = [e for e in self.history.verdicts[now].excuses if e.is_freshness == alarm.is_about_freshness]
        if self.history.declares:
            return [excuse for excuse in excuses if excuse not in self._accepted_at or now < self._accepted_at[excuse]]
        return [e for e in excuses if e.plan.is_a_retirement or now - e.plan.at < CHANGE_IS_EVIDENT_AFTER]


def _covers(incident, now):
    return incident.opened_at <= now and (incident.resolved_at is None or now < incident.resolved_at)
