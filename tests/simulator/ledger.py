"""Everything that the simulator asks of a ledger, or tells it."""

from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

import duckdb

from dbt_ledger import load
from simulator.world import site
from support.command import dbt_ledger

FRESHNESS_JOB = "dbt source freshness"

JUDGED_BY_DEFAULT = "semi join (from _ledger.places where is_default_subject) using (project, environment)"
OPEN_FAILURES = f"""
select project, environment, place, problem_id, kind, unique_id, job, summary, null, null, invocation_id
from problems_at(timestamp '{{now}}') as problems
{JUDGED_BY_DEFAULT}
where severity = 'failure' and not coalesce(is_accepted, false)
order by all
"""
FAILURE_INCIDENTS = f"""
select project, environment, place, problem_id, kind, unique_id, job, ending, opened_at, resolved_at
from incidents
{JUDGED_BY_DEFAULT}
where severity = 'failure'
order by all
"""
SUCCESSES_OF_DEAD_COMMANDS = """
select job_runs.project, problems.summary
from problems
inner join _ledger.commands using (invocation_id)
inner join job_runs on job_runs.invocation_id = commands.job_run_id
where problems.kind in ('died', 'cut_short') and job_runs.final_outcome in ('success', 'warning')
"""


class Alarm(NamedTuple):
    """A problem or an incident whose severity is failure. Only an incident has the two times, and a problem a run."""

    environment: str
    place: str
    problem_id: str
    kind: str
    unique_id: str | None
    job: str | None
    text: str | None
    opened_at: datetime | None = None
    resolved_at: datetime | None = None
    invocation_id: str | None = None

    @property
    def site(self):
        return site_of_place(self.environment, self.place)

    @property
    def is_about_freshness(self):
        return self.kind == "stale" or self.job == FRESHNESS_JOB

    def __str__(self):
        return " | ".join(str(value) for value in self._replace(problem_id=None, invocation_id=None) if value)


def site_of_place(environment, place):
    return site((place or "").rpartition(".")[2], is_europe=environment == "prod_eu")


class Ledger:
    def __init__(self, path):
        self.path = path

    def load(self, folders, random, calls=1):
        """Load the folders, each given with its label, in a random order and in so many calls for each label."""
        folders = random.sample(folders, len(folders))
        for start in range(calls):
            by_label = defaultdict(list)
            for folder, label in folders[start::calls]:
                by_label[label].append(folder)
            for label, paths in by_label.items():
                load(*paths, db=self.path, env=label, lineage=False)

    def command(self, words, project, now):
        clock = () if words[0] == "label" else ("--now", now.isoformat())
        return dbt_ledger(*words, "--db", self.path, "--project", project, *clock)

    def open_failures(self, *moments):
        """For each of the moments, the problems that fail `check`, by project."""
        with self._reading() as connection:
            return [_by_project(connection.execute(OPEN_FAILURES.format(now=now))) for now in moments]

    def failure_incidents(self, now):
        with self._reading(now) as connection:
            return _by_project(connection.execute(FAILURE_INCIDENTS))

    def successes_of_dead_commands(self, now):
        """The job runs that are called a success although a command of theirs is an open problem."""
        return self.rows(SUCCESSES_OF_DEAD_COMMANDS, now=now)

    def job_names(self, invocation_ids):
        """The names of the jobs whose latest run is one of these invocations."""
        rows = self.rows("select distinct job from jobs where list_contains(?, invocation_id)", [invocation_ids])
        return sorted(job for (job,) in rows)

    def rows(self, sql, parameters=(), now=None):
        with self._reading(now) as connection:
            return connection.execute(sql, parameters).fetchall()

    @contextmanager
    def _reading(self, now=None):
        with duckdb.connect(str(self.path), read_only=True) as connection:
            if now:
                connection.execute(f"set variable dbt_ledger_now = timestamp '{now}'")
            yield connection


def _by_project(result):
    alarms = defaultdict(list)
    for project, *columns in result.fetchall():
        alarms[project].append(Alarm(*columns))
    return alarms
