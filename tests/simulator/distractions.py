"""Things that neither break nor mend production, though they may seem to. Each is a process of the world."""

from dataclasses import replace

from simulator.commands import EXECUTIONS, Command, selected
from simulator.edits import delete, edit_test, rename
from simulator.engine import Conditions, invoke
from simulator.schedules import DAY, HOUR, MINUTE


def pull_request(world):
    """Where production has no name, every environment is judged, so only a green one is harmless."""
    team, random = world.team, world.random
    is_red = team.naming != "none" and random.random() < 0.5
    key = random.choice(world.project.of_kind("table", "incremental")).key
    branch = _mended(world.project).edited(key, is_broken=is_red, revision=99)
    passes_for_prod = random.random() < 0.5
    target = {"target": "prod" if passes_for_prod else "ci", "label": None if passes_for_prod else "ci"}.get(
        team.naming
    )
    command = Command("build", ("state:modified+",), flags=("--defer",), target=target)
    modified = [node.key for node in branch.nodes if node != world.project.by_key[node.key]]
    run = invoke(branch, command, f"pr_{random.randrange(100, 999)}", world.now, Conditions(), modified=modified)
    yield from world.wait_for("a pull request", run, team.label if passes_for_prod else None)


def developer(world):
    """Work in a development schema on a few days in a row, and leave it as it is."""
    command = Command("build", ("+revenue",), target=world.random.choice(["dev", None]))
    for _ in range(world.random.randint(1, 4)):
        branch = _mended(world.project).edited("orders", is_broken=world.random.random() < 0.5, revision=98)
        command = replace(command, select=(f"+{branch.by_key['revenue'].name}",))
        yield from world.wait_for("a developer", invoke(branch, command, "dbt_dev", world.now, Conditions()), None)
        yield world.now + DAY


def branch_compiled_as_production(world):
    """If production fails soon, wait for that. The branch lacks most of the project."""
    before, give_up_at = world.failures, world.now + 3 * DAY
    while world.failures == before and world.now < give_up_at:
        yield world.now + HOUR
    tenant = world.team.jobs[0].tenant
    branch = _mended(world.project).without(world.random.choice(["orders", "customers"]))
    command = world.team.in_production(Command("compile"), tenant)
    run = invoke(branch, command, world.schema_of(tenant), world.now, Conditions())
    yield from world.wait_for("a branch", run, world.team.label)


def backfill(world):
    tenant = world.team.jobs[0].tenant
    for month in range(1, world.random.choice([1, 1, 3]) + 1):
        command = Command("run", (world.project.by_key["orders"].name,), vars=(("month", f"2025-0{month}"),))
        yield from world.in_production("a backfill", command, tenant)


def mistyped_command(world):
    tenant = world.team.jobs[0].tenant
    for flag in ("--ful-refresh", "--full-refresh"):
        command = Command("run", (world.project.by_key["orders"].name,), flags=(flag,))
        yield from world.in_production("by hand", command, tenant)


def reworded_selection(world):
    """Name the models that a job already runs."""
    job = world.random.choice(world.team.jobs)
    for number, step in enumerate(job.steps):
        names = [node.name for node in selected(world.project, replace(step, verb="run"))]
        if step.verb in EXECUTIONS and names:
            job.steps[number] = replace(step, select=tuple(names), exclude=())
    world.say(f"the selection of {job.name} is reworded")
    yield world.now


def moved_schema(world):
    while world.running:
        yield world.now + 10 * MINUTE
    world.truth.moved_from(world.schema)
    world.schema = "reporting"
    world.say("production moves to the schema reporting for good")
    yield from world.in_production("by hand", Command("build"), None)


def job_behind(world):
    job = world.random.choice(world.team.jobs)
    job.next_delay = HOUR if job.schedule.period < DAY else world.random.choice([1, 1, 3, 6]) * HOUR
    world.say(f"the next run of {job.name} will start {job.next_delay // HOUR} h late")
    yield world.now


def tidying(world):
    """Rename, edit or delete a node."""
    match world.random.randrange(3):
        case 0:
            rename(world, world.random.choice([n.key for n in world.project.nodes if n.is_model and not n.is_broken]))
        case 1:
            edit_test(world)
        case 2:
            delete(world, world.random.choice(["forecast", "revenue_has_id"]))
    yield world.now


def possible_distractions(team):
    """The distractions that can happen to the team. The commoner ones are listed twice."""
    return [
        *[pull_request, tidying] * 2,
        branch_compiled_as_production,
        backfill,
        reworded_selection,
        job_behind,
        mistyped_command,
        *([developer] if team.naming != "none" else []),
        *([moved_schema] if team.style != "tenants" else []),
    ]


def _mended(project):
    return replace(project, nodes=tuple(replace(node, is_broken=False) for node in project.nodes))
