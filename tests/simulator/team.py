"""Pick a team's project, jobs and habits from a seed."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from random import Random

from simulator.commands import DOCS, FRESHNESS, RUN_OPERATION, Command
from simulator.engine import Invocation
from simulator.project import MACRO, Project, shop
from simulator.schedules import DAY, EVERY_DAY, FIRST_MONDAY, TICKS, WEEKDAYS, Schedule

SCHEDULED_INVOCATIONS = 28  # A team lives until it has run about so many, within the two limits below.
SHORTEST_LIFE_DAYS, LONGEST_LIFE_DAYS = 9, 19


@dataclass(eq=False)
class Job:
    name: str
    schedule: Schedule
    steps: list[Command]
    tenant: str | None = None
    is_stopped: bool = False
    next_delay: timedelta = timedelta(0)
    failed_runs: list[Invocation] = field(default_factory=list)  # Those of its latest run.


@dataclass
class Team:
    seed: int
    style: str
    project: Project
    jobs: list[Job]
    naming: str  # How production gets its name: target, label or none.
    is_wrapped: bool
    on_failure: str | None  # What the scheduler does, once, when a step fails: retry or repeat.
    start: datetime
    end: datetime

    @property
    def label(self):
        return "prod" if self.naming == "label" else None

    def runs(self, verb):
        return any(step.verb == verb for job in self.jobs for step in job.steps)

    def in_production(self, command, tenant):
        """The command with the options that every production command of the team has."""
        tenancy = (("tenant", tenant),) if tenant else ()
        return replace(command, vars=tenancy + command.vars, target="prod" if self.naming == "target" else None)

    def describe(self):
        naming = {"target": "named by --target", "label": "named by a load label", "none": "not named"}[self.naming]
        loading = "wrapped by `dbt-ledger run`" if self.is_wrapped else "plain `load`"
        lines = [f"project {self.project.name}: {self.style}; production is {naming}; {loading}"]
        if self.project.default_excludes:
            lines.append(f"a default selector leaves out tag:{self.project.default_excludes}")
        for job in self.jobs:
            commands = (" ".join(self.in_production(step, job.tenant).argv) for step in job.steps)
            lines.append(f"job {job.name}, {job.schedule}: {'; '.join(commands)}")
        return lines


def label_of(seed):
    """The label that the team loads with. It goes by the seed alone, so that teams can be grouped by it."""
    return "prod" if seed % 4 == 0 else None


def make_team(seed):
    random = Random(f"team {seed}")
    style = random.choice(list(STYLES))
    project = shop(
        f"team_{seed}",
        has_ephemeral=random.random() < 0.4 and style != "one command per model",
        orders=random.choice(["table", "incremental"]),
        severity=random.choice(["error", "error", "warn"]),
        has_hook=random.random() < 0.35,
        default_excludes="weekly" if style == "default selector" else None,
    )
    if style == "one command per model":
        project = project.without("forecast")
    jobs = STYLES[style](random)
    if _invocations_a_day(jobs) < 4:
        _add_a_chore(random, project, jobs)
    if random.random() < 0.2:
        jobs[0].steps = [
            replace(s, flags=("--fail-fast",)) if s.verb in ("build", "test") else s for s in jobs[0].steps
        ]
    if style == "tenants":
        jobs = [_for_tenant(job, tenant, 10 * n) for job in jobs for n, tenant in enumerate(["north", "south"])]
    days = min(max(round(SCHEDULED_INVOCATIONS / _invocations_a_day(jobs)), SHORTEST_LIFE_DAYS), LONGEST_LIFE_DAYS)
    start = FIRST_MONDAY + random.randint(0, LONGEST_LIFE_DAYS - days) * DAY
    return Team(
        seed,
        style,
        project,
        jobs,
        naming="label" if label_of(seed) else random.choice(["target", "target", "target", "none"]),
        is_wrapped=random.random() < 0.55,
        on_failure=random.choice([None, None, "retry", "repeat"]),
        start=start - 21 * DAY if style == "weekly" else start,
        end=min(start + days * DAY, TICKS[-1]),
    )


def _invocations_a_day(jobs):
    return sum(job.schedule.runs_a_day * len(job.steps) for job in jobs)


def _for_tenant(job, tenant, minutes_later):
    schedule = replace(job.schedule, minute=job.schedule.minute + minutes_later)
    return Job(f"{job.name}-{tenant}", schedule, list(job.steps), tenant)


def _add_a_chore(random, project, jobs):
    main = jobs[0]
    # A default selector applies to `source freshness` too, and picks no source.
    freshness = Command(FRESHNESS, ("source:*",) if project.default_excludes else ())
    chore = random.choice(["none", "none", "freshness step", "freshness job", "docs", "operation"])
    if chore == "freshness job" or (chore == "freshness step" and len(main.schedule.hours) > 1):
        jobs.append(Job("freshness", Schedule((random.choice([6, 20]),), main.schedule.days, 30), [freshness]))
    elif chore == "freshness step":
        main.steps.insert(0, freshness)
    elif chore != "none" and len(main.schedule.hours) == 1:
        main.steps.append(Command(DOCS) if chore == "docs" else Command(RUN_OPERATION, macro=MACRO))


def _night(random, days=EVERY_DAY):
    return Schedule((random.choice([1, 2, 3, 5, 23]),), days, random.choice([0, 15]))


def _steps(random, select=(), exclude=()):
    return [Command(verb, select, exclude) for verb in random.choice([["build"], ["build"], ["run", "test"]])]


def _nightly_and_weekly(random, exclude):
    weekly = Job("weekly", Schedule((8,), (random.choice([0, 5, 6]),)), [Command("build", ("tag:weekly",))])
    return [Job("nightly", _night(random), _steps(random, exclude=exclude)), weekly]


def _frequent_and_nightly(random):
    schedule = random.choice([Schedule((9, 13, 17)), Schedule((9, 13, 17), WEEKDAYS), Schedule((6, 14, 22))])
    frequent = Command(random.choice(["build", "run"]), (random.choice(["tag:frequent", "+orders"]),))
    nightly = Command("build", exclude=random.choice([(), (), ("tag:frequent",)]))
    return [Job("nightly", _night(random), [nightly]), Job("frequent", schedule, [frequent])]


def _two_halves(random):
    return [
        Job("early", Schedule((2,)), [Command("build", ("+orders", "customers"))]),
        Job("late", Schedule((random.choice([3, 6]),)), _steps(random, ("revenue+",))),
    ]


def _one_command_per_model(random):
    verb = random.choice(["build", "run"])
    steps = [Command(verb, (model,)) for model in ("stg_orders", "orders", "customers", "revenue")]
    if verb == "run":
        steps.insert(2, Command("test", ("orders",)))
    return [Job("tasks", _night(random, random.choice([EVERY_DAY, WEEKDAYS])), steps)]


STYLES = {
    "nightly": lambda random: [Job("nightly", _night(random), _steps(random))],
    "weekdays": lambda random: [Job("weekdays", _night(random, WEEKDAYS), _steps(random))],
    "office hours": lambda random: [Job("office", Schedule((9, 13, 17), WEEKDAYS), [Command("build")])],
    "weekly": lambda random: [Job("weekly", _night(random, (random.randrange(7),)), _steps(random))],
    "nightly and weekly": lambda random: _nightly_and_weekly(random, ("tag:weekly",)),
    "default selector": lambda random: _nightly_and_weekly(random, ()),
    "frequent and nightly": _frequent_and_nightly,
    "two halves": _two_halves,
    "one command per model": _one_command_per_model,
    "tenants": lambda random: [Job("nightly", _night(random), [Command("build")])],
}
